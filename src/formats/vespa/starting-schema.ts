import { type Field, quoteName } from '../../columnar/types.js'
import { MarquetryError } from '../../job/error.js'
import { FIELD_NAME, getDefaultFieldType, ID_COLUMN, SCALARS, type VespaType } from './types.js'

/** The types that an attribute can hold, alone or in an array. */
const ATTRIBUTE_KINDS = ['bool', 'byte', 'int', 'long', 'float', 'double']
/** Vespa's schema reference also lists `body`, but its own sample applications declare that field. */
// biome-ignore format: a word list
const RESERVED_NAMES = [
  'attribute', 'case', 'context', 'documentid', 'else', 'header', 'hit', 'host', 'if', 'index', 'position', 'reference',
  'relevancy', 'sddocname', 'summary', 'switch', 'tokenize',
]
const RESERVED_IN_ARRAYS = ['key', 'value']
/** The words of the document selection language, in which a document type is named. */
const RESERVED_TYPE_NAMES = ['and', 'or', 'not', 'true', 'false', 'null', 'id', 'document', 'schema']

/** A `.sd` file for these columns. A list of floats that has a length in `listLengths` becomes a tensor. */
export function generateSchemaFile(sourceName: string, fields: Field[], listLengths?: Map<string, number>): string {
  const typeName = sourceName === '-' ? 'data' : sourceName.replace(/\W/g, '_')
  const name = toLegalName(typeName, 'doc', [...RESERVED_NAMES, ...RESERVED_TYPE_NAMES], new Set())
  const generator = new DeclarationGenerator()
  const fieldLines = generator.declareFields(
    fields.filter((field) => field.name !== ID_COLUMN),
    listLengths,
  )
  const body = [...[...generator.structs.values()].flat(), ...fieldLines].map((line) => `        ${line}\n`).join('')
  const comments = [`Save this as ${name}.sd`, ...generator.renamings].map((line) => `# ${line}\n`).join('')
  return `${comments}schema ${name} {\n    document ${name} {\n${body}    }\n}\n`
}

class DeclarationGenerator {
  readonly structs = new Map<string, string[]>()
  /** An instruction for each field whose name differs from its column's. */
  readonly renamings: string[] = []

  declareFields(fields: Field[], listLengths?: Map<string, number>): string[] {
    const names = this.assignNames(
      fields.map(({ name }) => name),
      '',
      RESERVED_NAMES,
    )
    return fields.flatMap((field, i) => {
      const type = getDefaultFieldType(field.type)
      const itemKind = type.kind === 'array' ? type.item.kind : type.kind
      const length = itemKind === 'float' || itemKind === 'double' ? listLengths?.get(field.name) : undefined
      const typeText = length === undefined ? this.formatType(type, names[i], false) : `tensor<float>(x[${length}])`
      const isAttribute = ATTRIBUTE_KINDS.includes(itemKind) || typeText === 'position'
      const indexing = itemKind === 'string' ? ' | index' : isAttribute ? ' | attribute' : ''
      return [`field ${names[i]} type ${typeText} {`, `    indexing: summary${indexing}`, '}']
    })
  }

  private formatType(type: VespaType, path: string, isInArray: boolean): string {
    if (type.kind === 'any') return 'string'
    if (type.kind === 'array') return `array<${this.formatType(type.item, path, true)}>`
    if (type.kind === 'map')
      return `map<${this.formatType(type.key, path, false)}, ${this.formatType(type.value, path, false)}>`
    return type.kind === 'struct' ? this.formatStruct(type.fields, path, isInArray) : type.kind
  }

  private formatStruct(fields: Map<string, VespaType>, path: string, isInArray: boolean): string {
    if (fields.size === 2 && ['lat', 'lng'].every((name) => fields.get(name)?.kind === 'double')) return 'position'
    const types = [...fields.values()]
    const hasIllegalName = [...fields.keys()].some((name) => !FIELD_NAME.test(name))
    if (hasIllegalName && types[0].kind in SCALARS && types.every(({ kind }) => kind === types[0].kind))
      return `map<string, ${types[0].kind}>`
    const names = this.assignNames([...fields.keys()], `${path}.`, [
      ...RESERVED_NAMES,
      ...(isInArray ? RESERVED_IN_ARRAYS : []),
    ])
    const members = names.map(
      (name, i) => `    field ${name} type ${this.formatType(types[i], `${path}.${name}`, false)} {}`,
    )
    let structName = `${path.replaceAll('.', '_')}_struct`
    while (this.structs.has(structName)) structName += '_'
    this.structs.set(structName, [`struct ${structName} {`, ...members, '}'])
    return structName
  }

  private assignNames(names: string[], pathPrefix: string, reservedNames: string[]): string[] {
    const takenNames = new Set(names.map((name) => name.toLowerCase()))
    return names.map((name) => {
      if (!FIELD_NAME.test(name))
        throw new MarquetryError(
          'usage',
          `Vespa allows no field called ${quoteName(name)}; rename it with --names snake or --select`,
        )
      const legalName = toLegalName(name, 'field', reservedNames, takenNames)
      takenNames.add(legalName.toLowerCase())
      if (legalName !== name)
        this.renamings.push(
          `Vespa rejects the name ${pathPrefix}${name}: rename it to ${legalName} with --select when you feed`,
        )
      return legalName
    })
  }
}

/** A name starts with a letter and is not reserved. One that does not gets `affix` in front of it, or behind it. */
function toLegalName(name: string, affix: string, reservedNames: string[], takenNames: Set<string>): string {
  const startsWithLetter = /^[a-z]/i.test(name)
  if (startsWithLetter && !reservedNames.includes(name.toLowerCase())) return name
  let legalName = startsWithLetter ? `${name}_${affix}` : `${affix}_${name.replace(/^_+/, '')}`
  while (takenNames.has(legalName.toLowerCase())) legalName += '_'
  return legalName
}
