import { ColumnBuilder } from '../columnar/builder.js'
import { applyValidity } from '../columnar/cast-column.js'
import { type Column, Layout } from '../columnar/column.js'
import { takeRows } from '../columnar/take.js'
import type { DataType } from '../columnar/types.js'
import { createNull, type Expr } from './expression.js'
import { checkBytes, checkItems, cloneColumn, repeatRows } from './gather.js'
import { type Fail, Scope } from './scope.js'

/** Appends one row's value to `out`, or returns why there is none. `a`, `b` and `c` are the first of `all`. */
export type RowFunction = (
  out: ColumnBuilder,
  row: number,
  a: Column,
  b: Column,
  c: Column,
  all: Column[],
  // biome-ignore lint/suspicious/noConfusingVoidType: most functions cannot fail, and end in a call that returns nothing
) => string | void

/** Stores the values of all rows at once, but for nulls, or returns false to leave them to the `RowFunction`. */
export type BatchFunction = (out: ColumnBuilder, all: Column[], length: number, valid: Uint8Array | null) => boolean

/** Applies a function to each row. The result is null where an argument is, unless it `takesNulls`. */
export function createRowwiseExpr(
  type: DataType,
  args: Expr[],
  rowFunction: RowFunction,
  { takesNulls = false, bulk }: { takesNulls?: boolean; bulk?: BatchFunction } = {},
): Expr {
  if (!takesNulls && args.some((arg) => arg.unknown || arg.constant?.isNull(0))) return createNull(type)
  const out = new ColumnBuilder(type)
  const varying = args.filter((arg) => arg.constant === undefined)
  const only = varying.length === 1 && !takesNulls ? args.indexOf(varying[0]) : -1
  let known: EntryResults | undefined

  function evaluateEntries(dictionary: Column): EntryResults {
    const failures = new Map<number, string>()
    const fail: Fail = (entry, reason) => failures.set(entry, reason)
    const scope = new Scope(dictionary.length, () => dictionary, fail, {})
    const columns = args.map((arg, i) => (i === only ? dictionary : arg.evaluate(scope)))
    return { dictionary, failures, values: evaluateRows(new ColumnBuilder(type), scope, columns, rowFunction, null) }
  }

  function evaluate(scope: Scope): Column {
    const columns = args.map((arg) => arg.evaluate(scope))
    const dictionary = only < 0 ? null : columns[only].dictionary
    if (dictionary !== null && dictionary.length > 0 && dictionary.length < scope.length) {
      if (known?.dictionary !== dictionary) known = evaluateEntries(dictionary)
      return lookUpEntries(known, columns[only], scope.fail)
    }
    out.reset()
    out.reserve(scope.length)
    const valid = takesNulls ? null : intersectValidity(columns)
    if (!bulk?.(out, columns, scope.length, valid)) return evaluateRows(out, scope, columns, rowFunction, valid)
    return cloneColumn(out.finish(), { length: scope.length, valid })
  }

  return { type, evaluate }
}

function evaluateRows(
  out: ColumnBuilder,
  scope: Scope,
  all: Column[],
  rowFunction: RowFunction,
  valid: Uint8Array | null,
): Column {
  const [a, b, c] = all
  const grows = out.layout >= Layout.Bytes
  const items = out.children[0] ?? out
  out.reserve(scope.length)
  for (let row = 0; row < scope.length; row++) {
    if (valid !== null && valid[row] === 0) {
      out.appendNulls()
      continue
    }
    const failure = rowFunction(out, row, a, b, c, all)
    if (typeof failure === 'string') {
      scope.fail(row, failure)
      out.data.length = out.layout === Layout.Bytes ? out.offsets[row] : 0
      out.appendNulls()
    } else if (grows) {
      checkBytes(items.data.length)
      checkItems(items.length)
    }
  }
  return out.finish()
}

/** 1 for the rows in which no column is null, or null when that is all of them. */
export function intersectValidity(columns: readonly Column[]): Uint8Array | null {
  let all: Uint8Array | null = null
  for (const { valid, length } of columns) {
    if (valid === null) continue
    if (all === null) all = valid.slice(0, length)
    else for (let row = 0; row < length; row++) all[row] &= valid[row]
  }
  return all
}

/** The result of a `RowFunction` for each entry of a dictionary. */
interface EntryResults {
  dictionary: Column
  values: Column
  failures: Map<number, string>
}

function lookUpEntries({ values, failures }: EntryResults, source: Column, fail: Fail): Column {
  const { length, valid } = source
  if (values.layout === Layout.Bytes && values.valid === null) {
    return cloneColumn(values, { length, valid, ints: source.ints, dictionary: values })
  }
  const entries = source.ints.slice(0, length)
  if (valid !== null) for (let row = 0; row < length; row++) if (valid[row] === 0) entries[row] = 0
  for (let row = 0; failures.size > 0 && row < length; row++) {
    const failure = failures.get(entries[row])
    if (failure !== undefined && !source.isNull(row)) fail(row, failure)
  }
  return applyValidity((values.layout < Layout.Bytes ? takeRows : repeatRows)(values, entries), valid)
}
