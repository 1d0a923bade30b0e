import { Column } from '../../columnar/column.js'
import { createRowRange, takeRows } from '../../columnar/take.js'
import {
  createListType,
  type DataType,
  type Field,
  FLOAT64,
  getChildFields,
  INT64,
  STRING,
} from '../../columnar/types.js'
import { type Call, defineScalarFunction, type FunctionDefinition } from '../call.js'
import { castExpr, createDecimalType, fitsInt64, unifyExprs } from '../coerce.js'
import { createExprField, createFieldExpr, createNull, createUnknownExpr, type Expr, isUnknown } from '../expression.js'
import { checkItems, concatenateColumns, ListPicker, takeOrNull } from '../gather.js'
import { createTotalOrder, EQUAL, GREATER, LESS } from '../order.js'
import { createRowwiseExpr, intersectValidity } from '../rowwise.js'
import type { Span } from '../syntax/tree.js'
import { countCodePoints } from '../utf8.js'
import {
  appendExact,
  getFloatValue,
  getScale,
  getStringBytes,
  getStringEnd,
  getStringStart,
  getUnscaledValue,
  isNumeric,
  isSafe,
} from '../values.js'
import { requireComparer } from './comparisons.js'
import { createItemFinder, sortRows } from './membership.js'
import { appendText } from './text.js'

export function getItemField(list: Expr): Field {
  return getChildFields(list.type)[0]
}

/** The rows of several columns in turn: the first row of each, then the second of each, and so on. */
export function interleaveColumns(type: DataType, columns: Column[], length: number): Column {
  const indices = new Int32Array(length * columns.length)
  checkItems(indices.length)
  for (let row = 0, to = 0; row < length; row++)
    for (let i = 0; i < columns.length; i++) indices[to++] = i * length + row
  return takeRows(concatenateColumns(type, columns), indices)
}

/** A list or map column in which every row has `each` items. */
export function createFixedSizeLists(type: DataType, length: number, each: number, children: Column[]): Column {
  const column = new Column(type, length)
  column.offsets = createRowRange(0, length + 1).map((row) => row * each)
  column.children = children
  return column
}

export function createListLiteral(items: Expr[], spanOf: (index: number) => Span): Expr {
  const values = unifyExprs(items, spanOf)
  const item = createExprField('element', values[0] ?? createUnknownExpr())
  const type: DataType = { kind: 'list', item }
  const evaluate: Expr['evaluate'] = (scope) => {
    const columns = values.map((value) => value.evaluate(scope))
    return createFixedSizeLists(type, scope.length, values.length, [
      interleaveColumns(item.type, columns, scope.length),
    ])
  }
  return { type, evaluate, items: items.every((value) => value.constant !== undefined) ? items : undefined }
}

/** One item of each list or map: the one that `choose` returns the index of, or null for -1. */
export function createItemPicker(
  args: Expr[],
  child: number,
  choose: (lists: Column, other: Column, row: number) => number,
): Expr {
  return createFieldExpr(getChildFields(args[0].type)[child], (scope) => {
    const columns = args.map((arg) => arg.evaluate(scope))
    const valid = intersectValidity(columns)
    const items = new Int32Array(scope.length)
    for (let row = 0; row < items.length; row++)
      items[row] = valid?.[row] === 0 ? -1 : choose(columns[0], columns[1], row)
    return takeOrNull(columns[0].children[child], items)
  })
}

/** Lists of those items of each list, in that order, which `choose` returns. */
function createItemReorder(
  args: Expr[],
  choose: (items: Int32Array, values: Column, row: number, all: Column[]) => Iterable<number>,
): Expr {
  const evaluate: Expr['evaluate'] = (scope) => {
    const columns = args.map((arg) => arg.evaluate(scope))
    const [lists] = columns
    const valid = intersectValidity(columns)
    const items = createRowRange(0, lists.offsets[lists.length])
    const picker = new ListPicker()
    for (let row = 0; row < lists.length; row++) {
      const rowItems = items.subarray(lists.offsets[row], lists.offsets[row + 1])
      if (valid?.[row] !== 0) for (const item of choose(rowItems, lists.children[0], row, columns)) picker.add(item)
      picker.endRow()
    }
    return picker.finish(lists, valid)
  }
  return { type: args[0].type, evaluate }
}

function bindListWithComparer(call: Call) {
  const list = call.checkArity(1).getArg(0, 'list')
  const { type } = getItemField(list)
  return { list, compare: createTotalOrder(requireComparer(type, type, call.getSpan(0))) }
}

function defineListMinMax(expectedOrder: number): FunctionDefinition {
  return (call) => {
    const { list, compare } = bindListWithComparer(call)
    return createItemPicker([list], 0, ({ offsets, children: [items] }, _, row) => {
      let best = -1
      for (let at = offsets[row]; at < offsets[row + 1]; at++) {
        if (!items.isNull(at) && (best < 0 || compare(items, at, items, best) === expectedOrder)) best = at
      }
      return best
    })
  }
}

function bindListSum(call: Call): Expr {
  const list = call.checkArity(1).getArg(0, 'list')
  const { type } = getItemField(list)
  if (isUnknown(getItemField(list))) return createNull(INT64)
  if (!isNumeric(type)) throw call.createError('expected a list of numbers', 0)
  const isFloat = type.kind === 'float'
  const sumType = isFloat ? FLOAT64 : fitsInt64(type) ? INT64 : createDecimalType(Infinity, getScale(type), [type])
  return createRowwiseExpr(sumType, [list], (out, row, { offsets, children: [items] }) => {
    let [sum, size] = [0, 0]
    for (let at = offsets[row]; at < offsets[row + 1]; at++) {
      const value = items.isNull(at) ? 0 : isFloat ? getFloatValue(items, at) : getUnscaledValue(items, at)
      sum += value
      size += Math.abs(value)
    }
    if (isFloat) return out.appendFloat(sum)
    if (isSafe(size)) return out.appendInt(sum)
    let exact = 0n
    for (let at = offsets[row]; at < offsets[row + 1]; at++) if (!items.isNull(at)) exact += items.getBigInt(at)
    return appendExact(out, exact)
  })
}

export const LISTS: Record<string, FunctionDefinition> = {
  list: (call) => createListLiteral(call.getArgs(), (index) => call.getSpan(index)),

  length(call) {
    const value = call.checkArity(1).getArg(0)
    if (value.type.kind === 'list' || value.type.kind === 'map') {
      return createRowwiseExpr(INT64, [value], (out, row, { offsets }) =>
        out.appendInt(offsets[row + 1] - offsets[row]),
      )
    }
    return createRowwiseExpr(INT64, [call.getArg(0, 'text')], (out, row, a) => {
      out.appendInt(countCodePoints(getStringBytes(a), getStringStart(a, row), getStringEnd(a, row)))
    })
  },

  index_of(call) {
    const list = call.checkArity(2).getArg(0, 'list')
    const [sought, find] = createItemFinder(list, call.getArg(1), call.getSpan(1))
    return createRowwiseExpr(INT64, [list, sought], (out, row, a, b) => {
      const at = find(a, b, row)
      return at < 0 ? out.appendNulls() : out.appendInt(at - a.offsets[row])
    })
  },

  slice(call) {
    const list = call.checkArity(2, 3).getArg(0, 'list')
    const bounds = call.node.args.slice(1).map((_, i) => call.getArg(i + 1, 'integer'))
    return createItemReorder([list, ...bounds], (items, _, row, all) =>
      items.subarray(all[1].getNumber(row), all[2]?.getNumber(row)),
    )
  },

  reverse(call) {
    if (call.checkArity(1).getArg(0).type.kind === 'list')
      return createItemReorder(call.getArgs(), (items) => items.reverse())
    return defineScalarFunction(['text'], STRING, (out, row, a) =>
      out.appendString([...a.getString(row)].reverse().join('')),
    )(call)
  },

  list_sort(call) {
    const { list, compare } = bindListWithComparer(call)
    return createItemReorder([list], (items, values) => sortRows(items, values, compare))
  },

  list_distinct(call) {
    const { list, compare } = bindListWithComparer(call)
    return createItemReorder([list], (items, values) =>
      sortRows(items, values, compare)
        .filter((item, i) => i === 0 || compare(values, items[i - 1], values, item) !== EQUAL)
        .sort(),
    )
  },

  list_concat(call) {
    call.checkArity(1, Infinity).getArgs('list')
    const lists = call.unifyArgs()
    if (lists[0].unknown) return lists[0]
    return createRowwiseExpr(lists[0].type, lists, (out, row, _a, _b, _c, all) => {
      for (const { offsets, children } of all) out.children[0].appendRange(children[0], offsets[row], offsets[row + 1])
      out.endList()
    })
  },

  flatten(call) {
    const list = call.checkArity(1).getArg(0, 'list')
    const inner = getItemField(list)
    if (isUnknown(inner)) return list
    if (inner.type.kind !== 'list') throw call.createError('expected a list of lists', 0)
    return createRowwiseExpr(inner.type, [list], (out, row, { offsets, children: [lists] }) => {
      out.children[0].appendRange(lists.children[0], lists.offsets[offsets[row]], lists.offsets[offsets[row + 1]])
      out.endList()
    })
  },

  join(call) {
    const list = castExpr(call.checkArity(2).getArg(0, 'list'), createListType(STRING))
    return createRowwiseExpr(
      STRING,
      [list, call.getArg(1, 'text')],
      (out, row, { offsets, children: [items] }, separator) => {
        for (let at = offsets[row], count = 0; at < offsets[row + 1]; at++) {
          if (items.isNull(at)) continue
          if (count++ > 0) appendText(out.data, separator, row)
          appendText(out.data, items, at)
        }
        out.endBytes()
      },
    )
  },

  list_min: defineListMinMax(LESS),
  list_max: defineListMinMax(GREATER),
  list_sum: bindListSum,
}
