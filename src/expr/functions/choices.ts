import { createNullColumn } from '../../columnar/builder.js'
import { applyValidity } from '../../columnar/cast-column.js'
import type { Column } from '../../columnar/column.js'
import { createRowRange, takeRows } from '../../columnar/take.js'
import type { DataType } from '../../columnar/types.js'
import { addCount } from '../../job/report.js'
import type { Call, FunctionDefinition } from '../call.js'
import { getTest } from '../condition.js'
import { createExprField, type Expr, shareValue, TRUE } from '../expression.js'
import { concatenateColumns, repeatRows } from '../gather.js'
import { parseComparableLiteral } from '../literals.js'
import { createTotalOrder, EQUAL, GREATER, LESS } from '../order.js'
import { createRowwiseExpr } from '../rowwise.js'
import { getAllRows, type Scope, selectRowsByResult } from '../scope.js'
import { createComparison, requireComparer } from './comparisons.js'

const NULLED_BY_TRY = 'values made null by try()'

/** Values for some rows of a scope. */
interface Branch {
  rows: Int32Array
  values: Column
}

/** One column from branches. A later branch overrides an earlier one, and a row in none is null. */
function mergeBranches(type: DataType, length: number, branches: Branch[]): Column {
  const last = branches.at(-1)
  if (last?.rows.length === length) return last.values
  const indices = new Int32Array(length)
  let nextIndex = 1
  for (const { rows } of branches) for (let i = 0; i < rows.length; i++) indices[rows[i]] = nextIndex++
  return takeRows(
    concatenateColumns(type, [createNullColumn(type, 1), ...branches.map(({ values }) => values)]),
    indices,
  )
}

function fillRows(values: Int32Array, rows: Int32Array, value: number): void {
  for (let i = 0; i < rows.length; i++) values[rows[i]] = value
}

function evaluateBranch(expr: Expr, scope: Scope, rows: Int32Array): Branch {
  return { rows, values: expr.evaluate(scope.pick(rows)) }
}

/** The result beside the first condition that holds. A last result without a condition takes the other rows. */
function createCase(conditions: Expr[], results: Expr[]): Expr {
  const tests = conditions.map(getTest)
  const { type, unknown } = results[0]
  const constants = results.flatMap((result) => result.constant ?? [])
  // Fixed results are looked up, after a null, so that text comes with a dictionary.
  const table =
    constants.length === results.length
      ? repeatRows(
          concatenateColumns(type, [createNullColumn(type, 1), ...constants]),
          createRowRange(0, results.length + 1),
        )
      : undefined
  const evaluate = (scope: Scope): Column => {
    const selectionMask = new Uint8Array(scope.length)
    const indices = new Int32Array(table === undefined ? 0 : scope.length)
    const branches: Branch[] = []
    let open = getAllRows(scope.length)
    for (let i = 0; i < results.length && open.length > 0; i++) {
      tests[i]?.(scope, open, selectionMask, TRUE)
      const rows = i < tests.length ? selectRowsByResult(open, selectionMask, TRUE) : open
      if (table !== undefined) fillRows(indices, rows, i + 1)
      else if (rows.length > 0) branches.push(evaluateBranch(results[i], scope, rows))
      open = selectRowsByResult(open, selectionMask, TRUE, false)
    }
    if (table !== undefined) return repeatRows(table, indices)
    return mergeBranches(type, scope.length, branches)
  }
  return { type, unknown, evaluate }
}

/** Reads the arguments from `first` on as pairs of a condition and a result, and perhaps a last result. */
function bindCases(call: Call, first: number, conditionAt: (index: number) => Expr): Expr {
  const indices = [...call.node.args.keys()].slice(first)
  const isCondition = (index: number) => (index - first) % 2 === 0 && index < call.count - 1
  return createCase(
    indices.filter(isCondition).map(conditionAt),
    call.unifyArgs(indices.filter((index) => !isCondition(index))),
  )
}

const coalesce: FunctionDefinition = (call) => {
  const operands = call.checkArity(1, Infinity).unifyArgs()
  const { type, unknown } = operands[0]
  const evaluate = (scope: Scope): Column => {
    const branches: Branch[] = []
    let open = getAllRows(scope.length)
    for (const operand of operands) {
      const branch = evaluateBranch(operand, scope, open)
      const { valid } = branch.values
      branches.push(branch)
      if (valid === null) break
      open = open.filter((_, i) => valid[i] === 0)
    }
    return mergeBranches(type, scope.length, branches)
  }
  return { type, unknown, evaluate }
}

/** `least` or `greatest`, which pass over nulls. */
function defineMinMax(expectedOrder: number): FunctionDefinition {
  return (call) => {
    const operands = call.checkArity(2, Infinity).unifyArgs()
    const { type, unknown } = operands[0]
    if (unknown) return operands[0]
    const compare = createTotalOrder(requireComparer(type, type, call.getSpan()))
    return createRowwiseExpr(
      type,
      operands,
      (out, row, first, _b, _c, all) => {
        let best = first
        for (const next of all) {
          if (!next.isNull(row) && (best.isNull(row) || compare(next, row, best, row) === expectedOrder)) best = next
        }
        out.appendRange(best, row, row + 1)
      },
      { takesNulls: true },
    )
  }
}

export const CHOICES: Record<string, FunctionDefinition> = {
  if: (call) => bindCases(call.checkArity(2, Infinity), 0, (index) => call.getArg(index, 'bool')),
  case: (call) =>
    shareValue(call.getArg(0), (value) =>
      bindCases(call, 1, (index) => createComparison(EQUAL, value, call.getArg(index), call.getSpan(index))),
    ),
  coalesce,
  least: defineMinMax(LESS),
  greatest: defineMinMax(GREATER),

  nullif(call) {
    const [first, second] = call.checkArity(2).getArgs()
    // A column of numbers or dates holds no "None", so a null marker that it cannot hold changes nothing.
    const isAbsent = second.loose !== undefined && parseComparableLiteral(second.loose, first.type) === undefined
    if (isAbsent && first.type.kind !== 'json') return first
    return shareValue(first, (value) => {
      const test = getTest(createComparison(EQUAL, value, second, call.getSpan(1)))
      const evaluate = (scope: Scope): Column => {
        const selectionMask = new Uint8Array(scope.length)
        test(scope, getAllRows(scope.length), selectionMask, TRUE)
        const valid = selectionMask.map((result) => +(result !== TRUE))
        return applyValidity(value.evaluate(scope), valid)
      }
      return { type: value.type, unknown: value.unknown, evaluate }
    })
  },

  try(call) {
    const operand = call.checkArity(1).getArg(0)
    const evaluate = (scope: Scope): Column => {
      const valid = new Uint8Array(scope.length).fill(1)
      let failures = 0
      const fail = (row: number) => {
        failures += valid[row]
        valid[row] = 0
      }
      const values = operand.evaluate(scope.withErrorHandler(fail))
      addCount(scope.counts, NULLED_BY_TRY, failures)
      return failures === 0 ? values : applyValidity(values, valid)
    }
    return { type: operand.type, unknown: operand.unknown, evaluate }
  },

  with(call) {
    const value = call.checkArity(2).getArg(0)
    const { slots, body } = call.getLambdaArg(1, [createExprField('', value)])
    const evaluate = (scope: Scope): Column => {
      const column = value.evaluate(scope)
      return body.evaluate(scope.bind(slots[0], () => column))
    }
    return { type: body.type, unknown: body.unknown, evaluate }
  },
}
