import {
  createField,
  createListType,
  createMapType,
  type DataType,
  type Field,
  type Schema,
  STRING,
} from '../../../columnar/types.js'
import { type AvroRecord, type AvroType, parseDeclaration } from '../../../formats/avro/declaration.js'
import { toAvroSchema } from '../../../formats/avro/schema.js'
import { MarquetryError } from '../../../job/error.js'

/** The fields as the Avro files declare them. Engines match by those names, and know nothing of restored types. */
export function getAvroFields(schema: Schema): Field[] {
  return convertFields(parseDeclaration(JSON.stringify(toAvroSchema(schema))) as AvroRecord, [])
}

function convertFields(record: AvroRecord, ancestors: AvroRecord[]): Field[] {
  return record.fields.map(({ name, type }) => createField(name, convertType(type, name, [...ancestors, record])))
}

function convertType(type: AvroType, column: string, ancestors: AvroRecord[]): DataType {
  const reject = (what: string): never => {
    throw new MarquetryError('unsupported', `no SQL type reads an Avro ${what}; convert it to Parquet`, { column })
  }
  switch (type.kind) {
    case 'union': {
      const branches = type.branches.filter(({ kind }) => kind !== 'null')
      if (branches.length > 1) return reject('union of several types')
      return branches.length === 0 ? STRING : convertType(branches[0], column, ancestors)
    }
    case 'record':
      if (ancestors.includes(type) || type.fields.length === 0) return reject('record that is recursive or empty')
      return { kind: 'struct', fields: convertFields(type, ancestors) }
    case 'array':
      return createListType(convertType(type.items, column, ancestors))
    case 'map': {
      const [key, value] = [type.keys, type.values].map((part) => convertType(part, column, ancestors))
      if (type.keys.kind === 'string' && key.kind === 'string') return createMapType(key, value)
      return createListType({ kind: 'struct', fields: [createField('key', key), createField('value', value)] })
    }
    default:
      return type.kind === 'fixed' && type.leaf.kind === 'int' ? reject('duration') : type.leaf
  }
}
