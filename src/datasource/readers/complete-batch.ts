import type { Batch } from '../../columnar/batch.js'
import { ColumnBuilder } from '../../columnar/builder.js'
import type { Column } from '../../columnar/column.js'
import { appendParsed } from '../../columnar/parsing/parse-text.js'
import { findRequiredNull, mayHaveRequiredNulls, REQUIRED_NULL_REASON } from '../../columnar/required.js'
import { takeRows } from '../../columnar/take.js'
import type { Field } from '../../columnar/types.js'
import type { RowError, ScannedBatch, TaskContext } from '../../execution/pipeline.js'
import type { FileSegmentBase } from '../../execution/split.js'
import { isOutputValid } from '../../execution/task.js'
import type { ReadPlan } from '../../formats/reader.js'
import { MarquetryError } from '../../job/error.js'

/** Each field's last constant column, which the batches of a file share while their length is the same. */
const constantColumns = new WeakMap<Field, { text: string; column: Column }>()

/** `completeBatch` needs dense columns wherever it has work to do. */
export function isSparseAllowed(plan: ReadPlan, segment: FileSegmentBase, task: TaskContext): boolean {
  return task.inferOnly || (task.acceptsSparse && !plan.closed && segment.partitionValues === undefined)
}

/** Checks the required columns of a declared schema, and fills in the partition values. */
export function completeBatch(
  scanned: ScannedBatch,
  plan: ReadPlan,
  { partitionValues }: FileSegmentBase,
  task: TaskContext,
): ScannedBatch {
  if (task.inferOnly || !isOutputValid(task.result)) return scanned
  const { batch, rowErrors = [], materializeColumn } = scanned
  const checked = plan.closed ? { ...scanned, rowErrors: [...rowErrors, ...findNulls(batch, plan.fields)] } : scanned
  if (partitionValues === undefined) return checked
  const fill = (column: Column, index: number): Column => {
    const field = plan.fields[index]
    const text = partitionValues.find((value) => value.field.name === field.name)?.text ?? null
    return text === null ? column : fillNulls(column, field, text)
  }
  return {
    ...checked,
    batch: { length: batch.length, columns: batch.columns.map(fill) },
    materializeColumn: materializeColumn && ((index, rows) => fill(materializeColumn(index, rows), index)),
  }
}

function findNulls(batch: Batch, fields: readonly Field[]): RowError[] {
  const errors: RowError[] = []
  for (const [index, field] of fields.entries()) {
    if (!mayHaveRequiredNulls(field, batch.columns[index])) continue
    for (let row = 0; row < batch.length; row++) {
      const column = findRequiredNull(field, batch.columns[index], row)
      if (column !== undefined) errors.push({ row, column, reason: REQUIRED_NULL_REASON })
    }
  }
  return errors
}

/** A value in the file takes precedence over the partition value `text`. */
function fillNulls(source: Column, field: Field, text: string): Column {
  if (source.valid === null) return source
  const valid = source.valid.subarray(0, source.length)
  const hasValues = valid.includes(1)
  const cached = constantColumns.get(field)
  if (!hasValues && cached?.text === text && cached.column.length === source.length) return cached.column
  const builder = new ColumnBuilder(field.type)
  const candidates = [text, ...(field.type.kind === 'json' ? [JSON.stringify(text)] : [])].map((form) =>
    Buffer.from(form),
  )
  if (!candidates.some((bytes) => appendParsed(builder, bytes, 0, bytes.length))) {
    const reason = `the partition value ${JSON.stringify(text)} does not fit the column's type`
    throw new MarquetryError('data', reason, { column: field.name })
  }
  const rows = new Int32Array(source.length)
  if (hasValues) {
    builder.appendRange(source, 0, source.length)
    for (let row = 0; row < rows.length; row++) rows[row] = valid[row] * (row + 1)
  }
  const column = takeRows(builder.finish(), rows)
  if (!hasValues) constantColumns.set(field, { text, column })
  return column
}
