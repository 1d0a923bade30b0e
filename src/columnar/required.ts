import { type Column, Layout } from './column.js'
import { type Field, getChildFields } from './types.js'

export const REQUIRED_NULL_REASON = 'the value is null or missing, and the schema says that it is not nullable'

/** Whether a non-nullable field may contain a null: a cheap check to make before `findRequiredNull`. */
export function mayHaveRequiredNulls(field: Field, column: Column): boolean {
  if (!field.nullable && column.valid !== null) return true
  return getChildFields(field.type).some((child, i) => mayHaveRequiredNulls(child, column.children[i]))
}

/** The name of a field that is not nullable and is null in this row. */
export function findRequiredNull(field: Field, column: Column, row: number): string | undefined {
  if (column.isNull(row)) return field.nullable ? undefined : field.name
  const isList = column.layout === Layout.Lists
  const [start, end] = isList ? [column.offsets[row], column.offsets[row + 1]] : [row, row + 1]
  for (const [i, child] of getChildFields(field.type).entries()) {
    for (let item = start; item < end; item++) {
      const missing = findRequiredNull(child, column.children[i], item)
      if (missing !== undefined) return `${field.name}.${missing}`
    }
  }
  return undefined
}
