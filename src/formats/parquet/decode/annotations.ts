import type { DataType } from '../../../columnar/types.js'
import { Converted, type SchemaElement } from '../metadata.js'

type LogicalTypeName = keyof NonNullable<SchemaElement['logicalType']>

/** The kinds of column that express each annotation. One that is not listed is never expressed. */
const EXPRESSED_BY: Partial<Record<LogicalTypeName, DataType['kind'][]>> = {
  string: ['string'],
  enum: ['string'],
  null: ['string'],
  json: ['json'],
  map: ['map', 'list'],
  list: ['list'],
  decimal: ['decimal'],
  date: ['date'],
  time: ['time'],
  timestamp: ['timestamp'],
  integer: ['int'],
  uuid: ['uuid'],
  float16: ['float'],
}

/** By ConvertedType. */
// biome-ignore format: a table
const CONVERTED_NAMES: (LogicalTypeName | 'interval')[] = [
  'string', 'map', 'map', 'list', 'enum', 'decimal', 'date', 'time', 'time', 'timestamp', 'timestamp',
  ...Array<'integer'>(Converted.Json - Converted.Uint8).fill('integer'), 'json', 'bson', 'interval',
]

/** The name of the element's annotation if a column of `type` does not express it, or `unknown` for a newer one. */
export function findDroppedAnnotation(
  { logicalType, convertedType }: SchemaElement,
  type: DataType,
): string | undefined {
  if (logicalType === undefined && convertedType === undefined) return undefined
  // The Thrift reader skips a union member that it does not know, which leaves the union empty.
  const name: string | undefined = logicalType ? Object.keys(logicalType)[0] : CONVERTED_NAMES[convertedType ?? 0]
  return EXPRESSED_BY[name as LogicalTypeName]?.includes(type.kind) ? undefined : (name ?? 'unknown')
}
