import { BOOL, type DataType, FLOAT64, INT64 } from '../../columnar/types.js'
import { type Call, defineScalarFunction, type FunctionDefinition } from '../call.js'
import { createDecimalType, fitsInt64 } from '../coerce.js'
import type { Expr } from '../expression.js'
import { MAX_DECIMAL_DIGITS } from '../literals.js'
import { createRowwiseExpr } from '../rowwise.js'
import {
  appendExact,
  formatForMessage,
  getFloatValue,
  getIntegerDigits,
  getScale,
  getUnscaledValue,
  isSafe,
} from '../values.js'

/** The step, -1, 0 or 1, from a quotient truncated toward zero. `sign` is the remainder's, and `isHalf` that it is half or more. */
type Rounding = (sign: number, isHalf: boolean) => number

const HALF_AWAY: Rounding = (sign, isHalf) => (isHalf ? sign : 0)
const DOWN: Rounding = (sign) => Math.min(sign, 0)
const UP: Rounding = (sign) => Math.max(sign, 0)
const TOWARD_ZERO: Rounding = () => 0

function getExactType(type: DataType, integerDigits: number, scale: number): DataType {
  return fitsInt64(type) ? INT64 : createDecimalType(integerDigits, scale, [type])
}

function roundExact(operand: Expr, digits: number, step: Rounding): Expr {
  const scale = getScale(operand.type)
  if (digits >= scale) return operand
  const divisor = 10n ** BigInt(scale - digits)
  const factor = 10n ** BigInt(Math.max(-digits, 0))
  const [over, times] = [Number(divisor), Number(factor)]
  const type = getExactType(operand.type, Math.max(getIntegerDigits(operand.type), -digits) + 1, Math.max(digits, 0))
  return createRowwiseExpr(type, [operand], (out, row, a) => {
    const value = getUnscaledValue(a, row)
    if (isSafe(Math.abs(value) + over)) {
      const rest = value % over
      return out.appendInt(((value - rest) / over + step(Math.sign(rest), Math.abs(rest) * 2 >= over)) * times)
    }
    const large = a.getBigInt(row)
    const rest = large % divisor
    const more = step(Math.sign(Number(rest)), (rest < 0n ? -rest : rest) * 2n >= divisor)
    return appendExact(out, (large / divisor + BigInt(more)) * factor)
  })
}

function roundFloat(operand: Expr, digits: number, step: Rounding): Expr {
  const power = Number(`1e${Math.abs(digits)}`)
  const unscale = (value: number) => (digits < 0 ? value * power : value / power)
  return createRowwiseExpr(FLOAT64, [operand], (out, row, a) => {
    const value = a.floats[row]
    const scaled = digits < 0 ? value / power : value * power
    // Scaling rounds, as 0.29 * 100 does to 28.999…, so a value that needs no rounding is known by the way back.
    if (!isSafe(scaled) || unscale(Math.round(scaled)) === value) return out.appendFloat(value)
    const integerDigits = Math.trunc(scaled)
    const isHalf = Math.abs(value) >= unscale(Math.abs(integerDigits) + 0.5)
    out.appendFloat(unscale(integerDigits + step(Math.sign(value), isHalf)))
  })
}

function defineRounding(step: Rounding): FunctionDefinition {
  return (call) => {
    const operand = call.checkArity(1, 2).getArg(0, 'number')
    const digits = call.count > 1 ? call.getConstantArg(1, 'integer') : 0
    if (Math.abs(digits) > MAX_DECIMAL_DIGITS) throw call.createError(`at most ${MAX_DECIMAL_DIGITS} digits`, 1)
    return (operand.type.kind === 'float' ? roundFloat : roundExact)(operand, digits, step)
  }
}

/** A function of doubles, which fails where finite arguments have no finite result. */
function defineFloatFunction(compute: (a: number, b: number) => number, arity = 1): FunctionDefinition {
  return (call: Call) =>
    createRowwiseExpr(FLOAT64, call.checkArity(arity).getArgs('number'), (out, row, a, b, _c, all) => {
      const left = getFloatValue(a, row)
      const right = arity === 1 ? 0 : getFloatValue(b, row)
      const result = compute(left, right)
      if (Number.isFinite(result) || !Number.isFinite(left) || !Number.isFinite(right)) return out.appendFloat(result)
      return `${call.node.name}(${all.map((column) => formatForMessage(column, row)).join(', ')}) has no finite value`
    })
}

export const NUMBERS: Record<string, FunctionDefinition> = {
  abs(call) {
    const operand = call.checkArity(1).getArg(0, 'number')
    const { type } = operand
    if (type.kind === 'float')
      return createRowwiseExpr(type, [operand], (out, row, a) => out.appendFloat(Math.abs(a.floats[row])))
    return createRowwiseExpr(getExactType(type, getIntegerDigits(type), getScale(type)), [operand], (out, row, a) => {
      const value = getUnscaledValue(a, row)
      return isSafe(value)
        ? out.appendInt(Math.abs(value))
        : appendExact(out, a.getBigInt(row) * (value < 0 ? -1n : 1n))
    })
  },
  sign: defineScalarFunction(['number'], INT64, (out, row, a) => {
    const sign = Math.sign(getFloatValue(a, row))
    return Number.isNaN(sign) ? 'NaN has no sign' : out.appendInt(sign)
  }),
  round: defineRounding(HALF_AWAY),
  floor: defineRounding(DOWN),
  ceil: defineRounding(UP),
  trunc: defineRounding(TOWARD_ZERO),
  sqrt: defineFloatFunction(Math.sqrt),
  exp: defineFloatFunction(Math.exp),
  ln: defineFloatFunction(Math.log),
  log10: defineFloatFunction(Math.log10),
  log2: defineFloatFunction(Math.log2),
  pow: defineFloatFunction(Math.pow, 2),
  sin: defineFloatFunction(Math.sin),
  cos: defineFloatFunction(Math.cos),
  tan: defineFloatFunction(Math.tan),
  asin: defineFloatFunction(Math.asin),
  acos: defineFloatFunction(Math.acos),
  atan: defineFloatFunction(Math.atan),
  atan2: defineFloatFunction(Math.atan2, 2),
  pi: defineScalarFunction([], FLOAT64, (out) => out.appendFloat(Math.PI)),
  is_nan: defineScalarFunction(['number'], BOOL, (out, row, a) => out.appendBool(Number.isNaN(getFloatValue(a, row)))),
  is_finite: defineScalarFunction(['number'], BOOL, (out, row, a) =>
    out.appendBool(Number.isFinite(getFloatValue(a, row))),
  ),
}
