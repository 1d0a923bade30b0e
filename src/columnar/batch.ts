import type { Column } from './column.js'

/**
 * A column for each field of a schema that producer and consumer share. The producer reuses the buffers for its next
 * batch, so a consumer copies the values that it retains, and never writes to them.
 */
export interface Batch {
  length: number
  columns: Column[]
  /**
   * Only for a consumer that accepts sparse columns. A column that has an array here contains only its non-null values,
   * and the array has their row indices, in ascending order.
   */
  presentRows?: (Int32Array | null)[]
}

/** The same rows, with the columns that have these indices. */
export function pickColumns({ length, columns, presentRows }: Batch, indices: readonly number[]): Batch {
  return {
    length,
    columns: indices.map((i) => columns[i]),
    presentRows: presentRows && indices.map((i) => presentRows[i]),
  }
}

/** Rejects a row of the current batch. Throws when the job's reject limit is exceeded. */
export type RejectRow = (row: number, reason: string, column?: string) => void
