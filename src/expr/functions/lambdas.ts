import { ColumnBuilder } from '../../columnar/builder.js'
import type { Column } from '../../columnar/column.js'
import { BOOL, createField, type DataType, getChildFields, INT64, replaceChildFields } from '../../columnar/types.js'
import { type Call, coerceArgument, type FunctionDefinition } from '../call.js'
import { getTest } from '../condition.js'
import { createExprField, type Expr, TRUE } from '../expression.js'
import { cloneColumn, getItems, getParentIndices, ListPicker } from '../gather.js'
import { getAllRows, type Scope } from '../scope.js'

/** A call whose lambda takes the items of a list and their indices, or the keys and values of a map. */
interface Loop {
  container: Expr
  body: Expr
  /** The containers, and a scope with a row for each of their items, so that the body runs once for an entire batch. */
  enter(scope: Scope): [containers: Column, items: Scope]
}

function bindLoop(call: Call): Loop {
  const isMap = call.checkArity(2).getArg(0).type.kind === 'map'
  const container = call.getArg(0, isMap ? 'map' : 'list')
  const { slots, body } = call.getLambdaArg(
    1,
    [...getChildFields(container.type), createField('index', INT64)].slice(0, 2),
  )
  const enter = (scope: Scope): [Column, Scope] => {
    const lists = container.evaluate(scope)
    const items = scope
      .repeat(getParentIndices(lists))
      .bind(slots[0], () => getItems(lists))
      .bind(slots[1], () => (isMap ? getItems(lists, 1) : createItemIndices(lists)))
    return [lists, items]
  }
  return { container, body, enter }
}

function createItemIndices({ offsets, length }: Column): Column {
  const builder = new ColumnBuilder(INT64)
  for (let row = 0; row < length; row++) for (let i = 0; i < offsets[row + 1] - offsets[row]; i++) builder.appendInt(i)
  return builder.finish()
}

/** A loop whose body is a condition. `finish` gets the result for each item. */
function createItemTest(
  call: Call,
  type: DataType | undefined,
  finish: (lists: Column, results: Uint8Array) => Column,
): Expr {
  const { container, body, enter } = bindLoop(call)
  const test = getTest(coerceArgument(body, 'bool', call.getSpan(1)))
  const evaluate = (scope: Scope): Column => {
    const [lists, items] = enter(scope)
    const results = new Uint8Array(items.length)
    test(items, getAllRows(items.length), results, TRUE)
    return finish(lists, results)
  }
  return { type: type ?? container.type, evaluate }
}

function defineQuantifier(getResult: (hits: number, items: number) => boolean): FunctionDefinition {
  return (call) =>
    createItemTest(call, BOOL, ({ offsets, length, valid }, results) => {
      const builder = new ColumnBuilder(BOOL)
      for (let row = 0; row < length; row++) {
        let hits = 0
        for (let item = offsets[row]; item < offsets[row + 1]; item++) hits += results[item] & TRUE
        builder.appendBool(getResult(hits, offsets[row + 1] - offsets[row]))
      }
      return cloneColumn(builder.finish(), { valid })
    })
}

export const LAMBDAS: Record<string, FunctionDefinition> = {
  transform(call) {
    const { container, body, enter } = bindLoop(call)
    const before = getChildFields(container.type)
    const type = replaceChildFields(container.type, [
      ...before.slice(0, -1),
      createExprField(before[before.length - 1].name, body),
    ])
    const evaluate = (scope: Scope): Column => {
      const [lists, items] = enter(scope)
      return cloneColumn(lists, { type, children: [...lists.children.slice(0, -1), body.evaluate(items)] })
    }
    return { type, evaluate }
  },

  filter: (call) =>
    createItemTest(call, undefined, (lists, results) => {
      const picker = new ListPicker()
      for (let row = 0; row < lists.length; row++) {
        for (let item = lists.offsets[row]; item < lists.offsets[row + 1]; item++)
          if (results[item] === TRUE) picker.add(item)
        picker.endRow()
      }
      return picker.finish(lists, lists.valid)
    }),

  any: defineQuantifier((hits) => hits > 0),
  all: defineQuantifier((hits, items) => hits === items),
}
