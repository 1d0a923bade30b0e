import { createNullColumn } from '../columnar/builder.js'
import { type Column, Layout } from '../columnar/column.js'
import type { ColumnRange } from '../columnar/range.js'
import { type DataType, type Field, STRING } from '../columnar/types.js'
import { cloneColumn, repeatRows } from './gather.js'
import { Scope, type Slot } from './scope.js'
import { createPlanError, type Span } from './syntax/tree.js'

export const FALSE = 0
export const TRUE = 1
export const NULL = 2

/** Which result the caller acts on. Unless it is `NULL`, which asks for all three, the other two may be confused. */
export type RequiredResult = typeof FALSE | typeof TRUE | typeof NULL

export type Test = (scope: Scope, rows: Int32Array, results: Uint8Array, requiredResult: RequiredResult) => void
export type RangeLookup = (column: string) => ColumnRange | undefined

/** An expression that was checked against a schema. Each is used in one place, so it may reuse its buffers. */
export interface Expr {
  type: DataType
  /** A value for each row of the scope, valid until the next call. */
  evaluate(scope: Scope): Column
  /** It is null throughout, and goes with any type. */
  unknown?: boolean
  /** Its value, as a column of one row, if that is the same for every row. */
  constant?: Column
  /** The text of a string literal or a parameter, which takes the type of what it meets. */
  loose?: string
  /** The items of a constant list, which may each be loose. */
  items?: Expr[]
  /** It only reads a column or a variable, which costs nothing and cannot fail. */
  direct?: boolean
  /** The input column that it reads, for statistics. */
  column?: string
  /** The strings that it joins. */
  parts?: Expr[]
  /** For a condition: sets `results[row]` for the given rows, and evaluates no other. */
  test?: Test
  /** For a condition: false only if no row within the ranges has this result. */
  mayBe?(result: boolean, rangeOf: RangeLookup): boolean
}

export function createConstant(value: Column): Expr {
  let repeated = value
  const evaluate = ({ length }: Scope): Column => {
    const shrinks = length < repeated.length && value.layout < Layout.Lists
    if (shrinks) return cloneColumn(repeated, { length })
    if (length !== repeated.length) repeated = repeatRows(value, new Int32Array(length))
    return repeated
  }
  return { type: value.type, constant: value, evaluate }
}

export function createNull(type: DataType): Expr {
  return createConstant(createNullColumn(type, 1))
}

export function createUnknownExpr(): Expr {
  return { ...createNull(STRING), unknown: true }
}

/** A field that no value gave a type is null throughout, except one of `json`, which holds `{}`. */
export function isUnknown(field: Field): boolean {
  return field.unknown === true && field.type.kind === 'string'
}

export function createExprField(name: string, { type, unknown }: Pick<Expr, 'type' | 'unknown'>): Field {
  return { name, type, nullable: true, ...(unknown && { unknown }) }
}

/** An expression whose values come from a field. */
export function createFieldExpr(field: Field, evaluate: Expr['evaluate']): Expr {
  return { type: field.type, unknown: isUnknown(field), evaluate }
}

export function createVariable(slot: Slot, field: Field): Expr {
  return { ...createFieldExpr(field, (scope) => scope.getColumn(slot)), direct: true }
}

export function isCheap(expr: Expr): boolean {
  return expr.direct === true || expr.constant !== undefined
}

/** Lets `body` use a value many times while it is evaluated once. */
export function shareValue(value: Expr, body: (value: Expr) => Expr): Expr {
  if (isCheap(value)) return body(value)
  const slot = Symbol()
  const { type, unknown, evaluate } = body(createVariable(slot, createExprField('', value)))
  return {
    type,
    unknown,
    evaluate(scope) {
      const column = value.evaluate(scope)
      return evaluate(scope.bind(slot, () => column))
    },
  }
}

/** Evaluates an expression that reads no column. If it fails, that is a usage error at `span`; without a span it stays unfolded. */
export function foldConstant(expr: Expr, span?: Span): Expr {
  if (expr.constant !== undefined) return expr
  let failure: string | undefined
  const fail = (_: number, reason: string) => {
    failure ??= reason
  }
  const value = expr.evaluate(new Scope(1, () => createNullColumn(STRING, 1), fail, {}))
  if (failure === undefined) return { ...createConstant(value), unknown: expr.unknown, items: expr.items }
  if (span === undefined) return expr
  throw createPlanError(span, failure)
}
