import type { FunctionDefinition } from '../call.js'
import { createColumnsTest, createCondition, getTest, mayBe } from '../condition.js'
import { type Expr, FALSE, NULL, type RequiredResult, type Test, TRUE } from '../expression.js'
import { selectRowsByResult } from '../scope.js'

/** `and`, which FALSE decides, or `or`, which TRUE does. Each operand sees only the rows that are still open. */
function createJunction(operands: Expr[], decisive: typeof FALSE | typeof TRUE): Expr {
  const [first, ...others] = operands.map(getTest)
  const neutral = 1 - decisive
  let operandResults = new Uint8Array(0)
  const test: Test = (scope, rows, results, targetResult) => {
    first(scope, rows, results, targetResult)
    let open = rows
    for (const next of others) {
      // Only when null must be told from the other results does an operand have to remember the earlier ones.
      open =
        targetResult === neutral
          ? selectRowsByResult(open, results, neutral)
          : selectRowsByResult(open, results, decisive, false)
      if (open.length === 0) return
      if (targetResult !== NULL) next(scope, open, results, targetResult)
      else {
        if (operandResults.length < scope.length) operandResults = new Uint8Array(scope.length)
        next(scope, open, operandResults, targetResult)
        for (const row of open) if (operandResults[row] !== neutral) results[row] = operandResults[row]
      }
    }
  }
  return createCondition(test, (result, rangeOf) =>
    operands[+result === decisive ? 'some' : 'every']((operand) => mayBe(operand, result, rangeOf)),
  )
}

export function createConjunction(operands: Expr[]): Expr {
  return createJunction(operands, FALSE)
}

export function createDisjunction(operands: Expr[]): Expr {
  return createJunction(operands, TRUE)
}

/** What `not` makes of FALSE, TRUE and NULL. */
const OPPOSITE: RequiredResult[] = [TRUE, FALSE, NULL]

export function createNegation(operand: Expr): Expr {
  const inner = getTest(operand)
  const test: Test = (scope, rows, results, targetResult) => {
    inner(scope, rows, results, OPPOSITE[targetResult])
    for (let i = 0; i < rows.length; i++) results[rows[i]] = OPPOSITE[results[rows[i]]]
  }
  return createCondition(test, (result, rangeOf) => mayBe(operand, !result, rangeOf))
}

export function isNull(operand: Expr): Expr {
  const test = createColumnsTest([operand], ([{ valid }], rows, results) => {
    for (let i = 0; i < rows.length; i++) results[rows[i]] = valid === null ? FALSE : 1 - valid[rows[i]]
  })
  return createCondition(test, (result, rangeOf) => {
    const range = operand.column === undefined ? undefined : rangeOf(operand.column)
    return (result ? range?.hasNulls : range?.hasValues) !== false
  })
}

function defineIsTest(result: RequiredResult): FunctionDefinition {
  return (call) => {
    const inner = getTest(call.getArg(0, 'bool'))
    return createCondition((scope, rows, results) => {
      inner(scope, rows, results, result)
      for (let i = 0; i < rows.length; i++) results[rows[i]] = +(results[rows[i]] === result)
    })
  }
}

export const LOGIC: Record<string, FunctionDefinition> = {
  and: (call) => createConjunction(call.checkArity(2, Infinity).getArgs('bool')),
  or(call) {
    const text = call
      .getArgs()
      .findIndex((arg) => arg.type.kind === 'string' && !arg.unknown && arg.loose === undefined)
    if (text >= 0)
      throw call.createError('expected a condition, but this is text; || means "or", and + joins text', text)
    return createDisjunction(call.checkArity(2, Infinity).getArgs('bool'))
  },
  not: (call) => createNegation(call.getArg(0, 'bool')),
  'is null': (call) => isNull(call.getArg(0)),
  'is true': defineIsTest(TRUE),
  'is false': defineIsTest(FALSE),
}
