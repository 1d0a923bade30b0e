import { type DataType, type Field, getChildFields } from '../../../columnar/types.js'
import { Kind, type Type } from '../messages.js'
import { getStorageType, SPARK_TYPE } from '../types.js'
import type { ColumnWriter, WriterContext } from './column.js'
import { DecimalWriter } from './decimals.js'
import { ListWriter, StructWriter } from './nested.js'
import { BooleanWriter, ByteWriter, FloatWriter, IntegerWriter } from './numbers.js'
import { DecimalTextWriter, DirectWriter, StringWriter } from './strings.js'
import { TimestampWriter } from './timestamps.js'

const INTEGER_KINDS = { 8: Kind.Byte, 16: Kind.Short, 32: Kind.Int, 64: Kind.Long }

/** The type of each column id: the root, and then its descendants in pre-order. */
export function listColumnTypes(fields: Field[]): DataType[] {
  const listTypes = (type: DataType): DataType[] => [
    type,
    ...getChildFields(type).flatMap((child) => listTypes(child.type)),
  ]
  return listTypes({ kind: 'struct', fields })
}

export function createTypeMessages(fields: Field[]): Type[] {
  const messages: Type[] = []
  const addType = (type: DataType): number => {
    const message = createTypeMessage(getStorageType(type))
    const id = messages.push(message) - 1
    message.subtypes = getChildFields(type).map((child) => addType(child.type))
    return id
  }
  addType({ kind: 'struct', fields })
  return messages
}

function createTypeMessage(storageType: DataType): Type {
  switch (storageType.kind) {
    case 'bool':
      return { kind: Kind.Boolean }
    case 'int':
      return { kind: INTEGER_KINDS[storageType.bits] }
    case 'float':
      return { kind: storageType.bits === 32 ? Kind.Float : Kind.Double }
    case 'decimal':
      return { kind: Kind.Decimal, precision: storageType.precision, scale: storageType.scale }
    case 'string':
      return { kind: Kind.String }
    case 'date':
      return { kind: Kind.Date }
    case 'timestamp':
      if (!storageType.utc) return { kind: Kind.Timestamp }
      return { kind: Kind.TimestampInstant, attributes: [{ key: SPARK_TYPE, value: 'timestamp' }] }
    case 'list':
      return { kind: Kind.List }
    case 'map':
      return { kind: Kind.Map }
    case 'struct':
      return { kind: Kind.Struct, fieldNames: storageType.fields.map(({ name }) => name) }
    default:
      return { kind: Kind.Binary }
  }
}

/** Creates the writers of a type and of its descendants, and lists them in `writers` by column id. */
export function createWriters(context: WriterContext, type: DataType, writers: ColumnWriter[]): ColumnWriter {
  const writer = createWriter(context, type)
  writers.push(writer)
  for (const child of getChildFields(type)) writer.children.push(createWriters(context, child.type, writers))
  return writer
}

function createWriter(context: WriterContext, type: DataType): ColumnWriter {
  const storageType = getStorageType(type)
  switch (storageType.kind) {
    case 'bool':
      return new BooleanWriter(context, type)
    case 'int':
      return storageType.bits === 8 ? new ByteWriter(context, type) : new IntegerWriter(context, type)
    case 'date':
      return new IntegerWriter(context, type)
    case 'float':
      return new FloatWriter(context, type)
    case 'decimal':
      return new DecimalWriter(context, type)
    case 'timestamp':
      return new TimestampWriter(context, type)
    case 'string':
      return type.kind === 'decimal' ? new DecimalTextWriter(context) : new StringWriter(context, type)
    case 'list':
    case 'map':
      return new ListWriter(context, type)
    case 'struct':
      return new StructWriter(context, type)
    default:
      return new DirectWriter(context, type)
  }
}
