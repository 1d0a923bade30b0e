import type { ColumnBuilder } from '../../columnar/builder.js'
import { type Column, Layout } from '../../columnar/column.js'
import type { BatchFunction } from '../rowwise.js'

// Arithmetic a column at a time, in doubles. A batch in which any row is inexact or invalid falls back to the row function.

const TWO_32 = 2 ** 32

/** Leaves the results in `a`. A division by zero returns one that is not finite. */
export type Loop = (a: Float64Array, b: Float64Array) => void

export const addAll: Loop = (a, b) => {
  for (let i = 0; i < a.length; i++) a[i] += b[i]
}

export const subtractAll: Loop = (a, b) => {
  for (let i = 0; i < a.length; i++) a[i] -= b[i]
}

export const multiplyAll: Loop = (a, b) => {
  for (let i = 0; i < a.length; i++) a[i] *= b[i]
}

export const divideAll: Loop = (a, b) => {
  for (let i = 0; i < a.length; i++) a[i] /= b[i]
}

/** For safe integers only: their quotient is never rounded up to an integer. */
export const quotientOfAll: Loop = (a, b) => {
  for (let i = 0; i < a.length; i++) a[i] = Math.trunc(a[i] / b[i])
}

export const remainderOfAll: Loop = (a, b) => {
  for (let i = 0; i < a.length; i++) a[i] -= Math.trunc(a[i] / b[i]) * b[i]
}

/** What the stored number of an operand is multiplied by, and then divided by. Both are exact. */
export interface Scaling {
  times: number
  over: number
}

export function createFloatBatchFunction(loop: Loop, scalings: Scaling[]): BatchFunction {
  let scratch = new Float64Array(0)
  return (out, [a, b], length, valid) => {
    if (scratch.length < 2 * length) scratch = new Float64Array(4 * length)
    const [left, right] = [scratch.subarray(0, length), scratch.subarray(length, 2 * length)]
    if (!loadOperand(a, scalings[0], valid, left) || !loadOperand(b, scalings[1], valid, right)) return false
    loop(left, right)
    if (out.layout !== Layout.Floats)
      return findMaxMagnitude(left) <= Number.MAX_SAFE_INTEGER && storeIntegers(left, out)
    out.floats.set(left)
    return findMaxMagnitude(left) < Infinity
  }
}

/** False unless each value is exact as a double, before it is divided. A null counts as 1, which fails nothing. */
function loadOperand(
  column: Column,
  { times, over }: Scaling,
  valid: Uint8Array | null,
  target: Float64Array,
): boolean {
  const { type, words, layout } = column
  if (layout === Layout.Floats) target.set(column.floats.subarray(0, target.length))
  else if (type.kind === 'int' && !type.signed) return false
  else if (words === 1) target.set(column.ints.subarray(0, target.length))
  else loadIntegers(column.ints, words, target)
  if (valid !== null) for (let i = 0; i < target.length; i++) if (valid[i] === 0) target[i] = 1
  if (layout === Layout.Floats) return true
  if (findMaxMagnitude(target) * times > Number.MAX_SAFE_INTEGER) return false
  if (times !== 1 || over !== 1) for (let i = 0; i < target.length; i++) target[i] = (target[i] * times) / over
  return true
}

function loadIntegers(ints: Int32Array, words: number, target: Float64Array): void {
  for (let i = 0, at = 0; i < target.length; i++, at += words) {
    const high = ints[at + 1]
    target[i] = high * TWO_32 + (ints[at] >>> 0)
    for (let word = 2; word < words; word++) if (ints[at + word] !== high >> 31) target[i] = Infinity
  }
}

/** The greatest magnitude, or NaN if there is one. */
function findMaxMagnitude(values: Float64Array): number {
  let maxMagnitude = 0
  for (let i = 0; i < values.length; i++) {
    const size = Math.abs(values[i])
    if (size > maxMagnitude || Number.isNaN(size)) maxMagnitude = size
  }
  return maxMagnitude
}

function storeIntegers(values: Float64Array, { ints, words }: ColumnBuilder): true {
  for (let i = 0, at = 0; i < values.length; i++, at += words) {
    const high = Math.floor(values[i] / TWO_32)
    ints[at] = values[i]
    ints[at + 1] = high
    for (let word = 2; word < words; word++) ints[at + word] = high >> 31
  }
  return true
}
