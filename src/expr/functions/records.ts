import { castColumn } from '../../columnar/cast.js'
import { applyValidity } from '../../columnar/cast-column.js'
import { Column } from '../../columnar/column.js'
import { createRowRange } from '../../columnar/take.js'
import {
  createListType,
  createMapType,
  type DataType,
  formatType,
  getChildFields,
  JSON_TYPE,
  STRING,
} from '../../columnar/types.js'
import type { Call, FunctionDefinition } from '../call.js'
import { createExprField, createFieldExpr, createUnknownExpr, type Expr, isUnknown } from '../expression.js'
import { cloneColumn, getItems } from '../gather.js'
import { EQUAL } from '../order.js'
import type { Scope } from '../scope.js'
import { createUnknownNameError } from '../syntax/tree.js'
import { formatForMessage } from '../values.js'
import { requireComparer } from './comparisons.js'
import { createFixedSizeLists, createItemPicker, getItemField, interleaveColumns } from './lists.js'
import { createItemFinder, sortRows } from './membership.js'

/** A field of a struct, by its index. */
export function createFieldAccess(struct: Expr, index: number): Expr {
  return createFieldExpr(getChildFields(struct.type)[index], (scope) => {
    const { children, length, valid } = struct.evaluate(scope)
    return applyValidity(cloneColumn(children[index], { length }), valid)
  })
}

/** Opens one level of `json` values. One of another kind has no such part, and returns null. */
function parseJsonLevel(json: Expr, type: DataType): Expr {
  return { type, evaluate: (scope) => castColumn(json.evaluate(scope), type, () => {}) }
}

function createItemAccess(list: Expr, index: Expr): Expr {
  return createItemPicker([list, index], 0, ({ offsets }, indices, row) => {
    const requestedIndex = indices.getNumber(row)
    const at = offsets[requestedIndex < 0 ? row + 1 : row] + requestedIndex
    return at >= offsets[row] && at < offsets[row + 1] ? at : -1
  })
}

/** `a.b` and `a[b]`. */
function bindAccess(call: Call): Expr {
  const [target, key] = call.getArgs()
  const { type } = target
  if (target.unknown) return createUnknownExpr()
  if (type.kind === 'struct') {
    const name = call.getConstantArg(1, 'text')
    const names = type.fields.map((field) => field.name)
    if (!names.includes(name)) throw createUnknownNameError(call.getSpan(1), 'field', name, names)
    return createFieldAccess(target, names.indexOf(name))
  }
  if (type.kind === 'map' || (type.kind === 'json' && key.type.kind === 'string')) {
    const map = type.kind === 'map' ? target : parseJsonLevel(target, createMapType(STRING, JSON_TYPE))
    const [sought, find] = createItemFinder(map, key, call.getSpan(1))
    return createItemPicker([map, sought], 1, find)
  }
  if (type.kind === 'json')
    return createItemAccess(parseJsonLevel(target, createListType(JSON_TYPE)), call.getArg(1, 'integer'))
  if (type.kind === 'list' && call.node.name === '[]') return createItemAccess(target, call.getArg(1, 'integer'))
  const hint = type.kind === 'list' ? '; take one item with [0], or each with transform(list, x => …)' : ''
  throw call.createError(
    `this is ${formatType(type)}, which has no ${call.node.name === '.' ? 'fields' : 'items'}${hint}`,
    0,
  )
}

/** The indices of every second argument. */
function getAlternateIndices(call: Call, first: number): number[] {
  if (call.count % 2 !== 0) throw call.createError(`${call.node.name}() takes pairs of a key and a value`)
  return Array.from({ length: call.count / 2 }, (_, pair) => pair * 2 + first)
}

/** Maps of the entries that `make` returns. One with a null key or a repeated key fails. */
function createCheckedMap(
  call: Call,
  key: Expr['type'],
  value: Parameters<typeof createExprField>[1],
  make: (scope: Scope, type: DataType) => Column,
): Expr {
  const type: DataType = {
    kind: 'map',
    key: { name: 'key', type: key, nullable: false },
    value: createExprField('value', value),
  }
  const compare = requireComparer(key, key, call.getSpan())
  const evaluate = (scope: Scope): Column => {
    const maps = make(scope, type)
    const [keys] = maps.children
    const items = createRowRange(0, maps.offsets[maps.length])
    const valid = new Uint8Array(maps.length).fill(1)
    for (let row = 0; row < maps.length; row++) {
      const sorted = sortRows(items.subarray(maps.offsets[row], maps.offsets[row + 1]), keys, compare)
      const bad = sorted.find(
        (item, i) => keys.isNull(item) || (i > 0 && compare(keys, sorted[i - 1], keys, item) === EQUAL),
      )
      if (bad === undefined) continue
      valid[row] = 0
      scope.fail(
        row,
        keys.isNull(bad) ? 'a key of a map is null' : `the key ${formatForMessage(keys, bad)} occurs twice in a map`,
      )
    }
    return applyValidity(maps, valid)
  }
  return { type, evaluate }
}

/** The lists of a map's keys, or of its values. */
function defineMapProjection(child: number): FunctionDefinition {
  return (call) => {
    const map = call.checkArity(1).getArg(0, 'map')
    const type: DataType = { kind: 'list', item: { ...getChildFields(map.type)[child], name: 'element' } }
    const evaluate = (scope: Scope): Column => {
      const maps = map.evaluate(scope)
      return cloneColumn(maps, { type, children: [maps.children[child]] })
    }
    return { type, evaluate }
  }
}

/** A map as a list of structs of `key` and `value`. */
export function createMapEntries(map: Expr): Expr {
  const [key, value] = getChildFields(map.type)
  const entry: DataType = {
    kind: 'struct',
    fields: [
      { ...key, name: 'key' },
      { ...value, name: 'value' },
    ],
  }
  const type = createListType(entry)
  const evaluate = (scope: Scope): Column => {
    const maps = map.evaluate(scope)
    const entries = new Column(entry, maps.offsets[maps.length])
    entries.children = [getItems(maps, 0), getItems(maps, 1)]
    return cloneColumn(maps, { type, children: [entries] })
  }
  return { type, evaluate }
}

export const RECORDS: Record<string, FunctionDefinition> = {
  '.': bindAccess,
  '[]': bindAccess,

  struct(call) {
    const values = getAlternateIndices(call, 1).map((index) => call.getArg(index))
    const names = getAlternateIndices(call, 0).map((index) => call.getConstantArg(index, 'text'))
    const repeat = names.findIndex((name, i) => names.indexOf(name) < i)
    if (repeat >= 0) throw call.createError('this field is named twice', repeat * 2)
    if (names.length === 0) throw call.createError('a struct needs a field')
    const type: DataType = { kind: 'struct', fields: values.map((value, i) => createExprField(names[i], value)) }
    const evaluate = (scope: Scope): Column =>
      Object.assign(new Column(type, scope.length), { children: values.map((value) => value.evaluate(scope)) })
    return { type, evaluate }
  },

  map(call) {
    const sides = [0, 1].map((first) => call.checkArity(2, Infinity).unifyArgs(getAlternateIndices(call, first)))
    return createCheckedMap(call, sides[0][0].type, sides[1][0], (scope, type) => {
      const children = sides.map((exprs) =>
        interleaveColumns(
          exprs[0].type,
          exprs.map((expr) => expr.evaluate(scope)),
          scope.length,
        ),
      )
      return createFixedSizeLists(type, scope.length, call.count / 2, children)
    })
  },

  map_from_entries(call) {
    const list = call.checkArity(1).getArg(0, 'list')
    const entry = getItemField(list)
    if (isUnknown(entry)) return createUnknownExpr()
    const fields = getChildFields(entry.type)
    if (entry.type.kind !== 'struct' || fields.length !== 2)
      throw call.createError('expected a list of {key: …, value: …}', 0)
    return createCheckedMap(
      call,
      fields[0].type,
      { type: fields[1].type, unknown: isUnknown(fields[1]) },
      (scope, type) => {
        const lists = list.evaluate(scope)
        const { children, valid, length } = getItems(lists)
        return cloneColumn(lists, {
          type,
          children: children.map((child) => applyValidity(cloneColumn(child, { length }), valid)),
        })
      },
    )
  },

  map_keys: defineMapProjection(0),
  map_values: defineMapProjection(1),
  map_entries: (call) => createMapEntries(call.checkArity(1).getArg(0, 'map')),
}
