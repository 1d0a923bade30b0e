// Evaluates comparisons over the selected rows of a batch. `mask` has the orderings for which a comparison holds. Kernels
// take byte strings, floats and signed integers of up to 64 bits; a `Comparer` takes the other types, a row at a time.
import { ColumnBuilder } from '../../columnar/builder.js'
import { type Column, getLayout, getWordCount, Layout } from '../../columnar/column.js'
import { stageAddresses } from '../../columnar/column-addresses.js'
import { type DataType, FLOAT64, isSameType } from '../../columnar/types.js'
import { createColumnsTest, type Predicate, runFilterKernel, setResultsOfNulls } from '../condition.js'
import type { Expr, Test } from '../expression.js'
import { type Comparer, EQUAL, getCommonFactors, LESS } from '../order.js'
import { getFloatValue, getScale, isSafe } from '../values.js'

/** The distance between the right operand's values. */
const [CONSTANT_STRIDE, COLUMN_STRIDE] = [0, 1]

/** Compares two expressions, neither of which is constant. */
export function createPairTest(mask: number, left: Expr, right: Expr, compare: Comparer): Test {
  const hasKernel = hasNumberKernel(left.type) && isSameType(left.type, right.type)
  return createColumnsTest([left, right], ([a, b], rows, results) => {
    if (hasKernel) compareNumbers(a, b, COLUMN_STRIDE, mask, rows, results)
    else compareRows(a, b, COLUMN_STRIDE, mask, compare, rows, results)
    setResultsOfNulls(a, rows, results)
    setResultsOfNulls(b, rows, results)
  })
}

/** Compares a column of `type` with the one value of `constant`. */
export function createConstantPredicate(mask: number, type: DataType, constant: Column, compare: Comparer): Predicate {
  if (getLayout(type) === Layout.Bytes && type.kind !== 'json')
    return createByteStringPredicate(mask, constant.getBytes(0))
  const bound = hasNumberKernel(type) ? convertBound(mask, type, constant) : undefined
  if (bound === undefined)
    return (column, rows, results) => compareRows(column, constant, CONSTANT_STRIDE, mask, compare, rows, results)
  return (column, rows, results) => compareNumbers(column, bound.value, CONSTANT_STRIDE, bound.mask, rows, results)
}

function hasNumberKernel(type: DataType): boolean {
  if (type.kind === 'float') return true
  return getLayout(type) === Layout.Ints && getWordCount(type) <= 2 && (type.kind !== 'int' || type.signed)
}

/** The equivalent comparison with a value in the representation of `type`, if there is one. */
function convertBound(mask: number, type: DataType, constant: Column): { mask: number; value: Column } | undefined {
  const builder = new ColumnBuilder(type.kind === 'float' ? FLOAT64 : type)
  if (type.kind === 'float') {
    const value = getFloatValue(constant, 0)
    if (constant.layout !== Layout.Floats && getScale(constant.type) === 0 && !isSafe(value)) return undefined
    builder.appendFloat(value)
    return { mask, value: builder.finish() }
  }
  if (constant.layout !== Layout.Ints) return undefined
  const [columnFactor, constantFactor] = getCommonFactors(type, constant.type)
  const scaled = constant.getBigInt(0) * constantFactor
  const floor = scaled / columnFactor - (scaled % columnFactor < 0n ? 1n : 0n)
  if (BigInt.asIntN(32 * getWordCount(type), floor) !== floor) return undefined
  builder.appendBigInt(floor)
  // A value that equals the floor of a finer constant is less than the constant.
  const isExact = floor * columnFactor === scaled
  return { mask: isExact ? mask : (mask & ~EQUAL) | (mask & LESS ? EQUAL : 0), value: builder.finish() }
}

function createByteStringPredicate(mask: number, constant: Uint8Array): Predicate {
  const bytes = Uint8Array.from(constant)
  return (column, rows, results) =>
    runFilterKernel(rows, results, (scratch, ...selection) => {
      const { values, offsets } = stageAddresses(column, scratch)
      scratch.kernels.compareWithByteString(values, offsets, scratch.stage(bytes), bytes.length, mask, ...selection)
    })
}

function compareNumbers(
  left: Column,
  right: Column,
  stride: number,
  mask: number,
  rows: Int32Array,
  results: Uint8Array,
): void {
  runFilterKernel(rows, results, (scratch, ...selection) => {
    const [leftValues, rightValues] = [left, right].map((column) => stageAddresses(column, scratch).values)
    scratch.kernels.compareNumbers(leftValues, rightValues, stride, left.words, mask, ...selection)
  })
}

function compareRows(
  left: Column,
  right: Column,
  stride: number,
  mask: number,
  compare: Comparer,
  rows: Int32Array,
  results: Uint8Array,
): void {
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index]
    if (!left.isNull(row) && !right.isNull(row * stride))
      results[row] = +((compare(left, row, right, row * stride) & mask) !== 0)
  }
}
