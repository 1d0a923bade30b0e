import type { SortOrder } from '../columnar/row-format/key-columns.js'
import type { Span } from '../expr/syntax/tree.js'
import type { AggregateCall } from './aggregate/spec.js'

/** An aggregation or a distinct, and then a sort, for a SQL engine to run as one query. Columns are input indices. */
export interface SqlQuerySpec {
  aggregate?: { keys: number[]; aggregates: (AggregateCall & { span: Span })[] }
  isDistinct: boolean
  /** With `aggregate`, `column` is an index of its output. Otherwise the keys are the last columns. */
  sortKeys: { column?: number; order: SortOrder }[]
  limit?: number
}
