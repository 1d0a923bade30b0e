import { Column } from '../columnar/column.js'
import { BOOL } from '../columnar/types.js'
import { updateArray } from '../kernels/output-array.js'
import { type Scratch, withScratch } from '../kernels/scratch.js'
import { type Expr, isCheap, NULL, type RangeLookup, type Test } from './expression.js'
import { getAllRows, type Scope } from './scope.js'

/** Sets `results[row]` to 0 or 1 for the given rows of a column without a dictionary. Null rows may get either. */
export type Predicate = (column: Column, rows: Int32Array, results: Uint8Array) => void

export function createCondition(test: Test, mayBe?: Expr['mayBe']): Expr {
  const evaluate = (scope: Scope): Column => {
    const column = new Column(BOOL, scope.length)
    column.bytes = new Uint8Array(scope.length)
    test(scope, getAllRows(scope.length), column.bytes, NULL)
    if (column.bytes.includes(NULL)) {
      column.valid = column.bytes.map((result) => +(result !== NULL))
      column.bytes = column.bytes.map((result) => result & 1)
    }
    return column
  }
  return { type: BOOL, evaluate, test, mayBe }
}

/**
 * A test of the operands' columns. Input columns are read in place; anything else is computed for the
 * given rows alone, so that it cannot fail on a row that an earlier condition ruled out.
 */
export function createColumnsTest(
  operands: Expr[],
  testColumns: (columns: Column[], rows: Int32Array, results: Uint8Array) => void,
): Test {
  const inPlace = operands.every(isCheap)
  const evaluateOperands = (scope: Scope) => operands.map((operand) => operand.evaluate(scope))
  return (scope, rows, results) => {
    if (inPlace || rows.length === scope.length) return testColumns(evaluateOperands(scope), rows, results)
    const denseResults = new Uint8Array(rows.length)
    testColumns(evaluateOperands(scope.pick(rows)), getAllRows(rows.length), denseResults)
    for (let i = 0; i < rows.length; i++) results[rows[i]] = denseResults[i]
  }
}

/** A test of one operand that returns null for a null, and evaluates each entry of a dictionary once. */
export function createValuesTest(operand: Expr, predicate: Predicate): Test {
  let dictionary: Column | null = null
  let entryResults = new Uint8Array(0)
  return createColumnsTest([operand], ([column], rows, results) => {
    if (column.dictionary === null) predicate(column, rows, results)
    else {
      if (column.dictionary !== dictionary) {
        dictionary = column.dictionary
        entryResults = new Uint8Array(dictionary.length)
        predicate(dictionary, getAllRows(dictionary.length), entryResults)
      }
      lookUpResults(column, entryResults, rows, results)
    }
    setResultsOfNulls(column, rows, results)
  })
}

/** Calls a kernel whose last parameters are the selected rows, their number, and the results that it sets for them. */
export function runFilterKernel(
  rows: Int32Array,
  results: Uint8Array,
  kernel: (scratch: Scratch, ...selection: [rows: number, rowCount: number, results: number]) => void,
): void {
  if (rows.length === 0) return
  withScratch((scratch) =>
    updateArray(results, scratch, (address) => kernel(scratch, scratch.stage(rows), rows.length, address)),
  )
}

/** `values` has a result for each dictionary entry or, if the column has no dictionary, for each row. */
function lookUpResults(
  { valid, dictionary, ints, length }: Column,
  values: Uint8Array,
  rows: Int32Array,
  results: Uint8Array,
): void {
  runFilterKernel(rows, results, (scratch, ...selection) => {
    const indices = dictionary === null ? 0 : scratch.stage(ints, length)
    scratch.kernels.lookUpResults(scratch.stage(valid, length), indices, scratch.stage(values), ...selection)
  })
}

export function setResultsOfNulls({ valid, length }: Column, rows: Int32Array, results: Uint8Array): void {
  if (valid === null) return
  runFilterKernel(rows, results, (scratch, ...selection) =>
    scratch.kernels.setResultsOfNulls(scratch.stage(valid, length), NULL, ...selection),
  )
}

/** The test of any expression of type bool. */
export function getTest(expr: Expr): Test {
  return (
    expr.test ?? createValuesTest(expr, (column, rows, results) => lookUpResults(column, column.bytes, rows, results))
  )
}

export function mayBe(expr: Expr, result: boolean, getRange: RangeLookup): boolean {
  if (expr.constant !== undefined) return !expr.constant.isNull(0) && expr.constant.bytes[0] === +result
  if (expr.column === undefined) return expr.mayBe?.(result, getRange) ?? true
  const { min, max, hasValues } = getRange(expr.column) ?? {}
  return hasValues !== false && (result ? max !== false : min !== true)
}
