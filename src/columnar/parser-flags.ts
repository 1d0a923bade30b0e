import { type Field, getChildFields, replaceChildFields } from './types.js'

/** The field as one that the user declared: parsers check values against it instead of inferring its type. */
export function markDeclared(field: Field): Field {
  if (field.unknown && (field.declared || field.type.kind === 'json')) return { ...field, declared: true }
  const { unknown: _, reading: __, ...rest } = field
  return { ...rest, declared: true, type: replaceChildFields(field.type, getChildFields(field.type).map(markDeclared)) }
}

/** The field without the flags that only parsers use. */
export function stripParserFlags({ declared: _, reading: __, union: ___, ...rest }: Field): Field {
  return { ...rest, type: replaceChildFields(rest.type, getChildFields(rest.type).map(stripParserFlags)) }
}
