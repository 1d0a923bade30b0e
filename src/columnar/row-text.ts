import type { Batch } from './batch.js'
import { Column } from './column.js'
import { formatValue } from './formatting/format.js'
import { toDenseBatch } from './sparse.js'
import type { Field } from './types.js'

/** A row as a JSON object, for the rejects file. */
export function formatRowAsJson(batch: Batch, fields: Field[], row: number): string {
  const struct = new Column({ kind: 'struct', fields }, batch.length)
  struct.children = toDenseBatch(batch).columns
  return formatValue(struct, row)
}
