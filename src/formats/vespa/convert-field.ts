import { ColumnBuilder } from '../../columnar/builder.js'
import { applyValidity, createColumnView, forEachValidRow } from '../../columnar/cast-column.js'
import { splitJson } from '../../columnar/cast-json.js'
import type { FailRow } from '../../columnar/cast-leaf.js'
import { convertMapToStruct } from '../../columnar/cast-map.js'
import { Column } from '../../columnar/column.js'
import {
  createField,
  createListType,
  createMapType,
  getChildFields,
  INT32,
  JSON_TYPE,
  quoteName,
  STRING,
} from '../../columnar/types.js'
import { formatSuggestion } from '../../job/suggest.js'
import {
  type ConversionChanges,
  castOrFail,
  checkJson,
  convertScalar,
  failAll,
  NULL_ITEM_REASON,
} from './convert-scalar.js'
import { convertTensor } from './convert-tensor.js'
import { convertPositionText } from './position.js'
import { getWrapperKey } from './tensor.js'
import type { VespaType } from './types.js'

type VespaTypeOfKind<K> = Extract<VespaType, { kind: K }>

const ANY_LIST = createListType(JSON_TYPE)
const ANY_MAP = createMapType(STRING, JSON_TYPE)
const DEGREES = { lat: 90, lng: 180 }
const COORDINATES = new Map([
  ['latitude', 'lat'],
  ['longitude', 'lng'],
  ['lon', 'lng'],
])
const POSITION: VespaTypeOfKind<'struct'> = {
  kind: 'struct',
  fields: new Map(Object.keys(DEGREES).map((name) => [name, { kind: 'double' }])),
}
/** Up to this many keys, comparing each pair is faster than decoding each key. */
const MAX_PAIRWISE_KEYS = 12

/**
 * A column whose JSON is what Vespa reads for a field of this type. Rows that Vespa would reject or change are failed,
 * and their values are undefined.
 */
export function convertField(column: Column, type: VespaType, fail: FailRow, changes: ConversionChanges): Column {
  switch (type.kind) {
    case 'any':
      checkJson(column, fail)
      return column
    case 'array':
      return convertArray(parseJsonLevel(column, true, fail), type.item, fail, changes)
    case 'map':
      return convertMap(parseJsonLevel(column, false, fail), type, fail, changes)
    case 'struct':
      return convertStruct(parseJsonLevel(column, false, fail), type, fail, changes)
    case 'position':
      return convertPosition(column, fail, changes)
    case 'tensor':
      return wrapInObject(getWrapperKey(type), convertTensor(column, type, fail, changes, convertField))
    default:
      return convertScalar(column, type.kind, fail, changes)
  }
}

export function createStruct(names: string[], children: Column[], length: number, valid: Uint8Array | null): Column {
  const column = new Column(
    { kind: 'struct', fields: names.map((name, i) => createField(name, children[i].type)) },
    length,
  )
  column.children = children
  column.valid = valid
  return column
}

/** Each value as the only member of an object. */
export function wrapInObject(key: string, column: Column): Column {
  return createStruct([key], [column], column.length, column.valid)
}

/** JSON text, as in a json column or a CSV field, parsed one level deep. */
function parseJsonLevel(column: Column, asList: boolean, fail: FailRow): Column {
  const { kind } = column.type
  return kind === 'json' || kind === 'string' ? splitJson(column, asList ? ANY_LIST : ANY_MAP, fail) : column
}

function getFieldNames(struct: Column): string[] {
  return getChildFields(struct.type).map(({ name }) => name)
}

/** The items, keys or values of a list or map, which may hold no null. */
function getNonNullItems(parent: Column, child: Column, fail: FailRow, reason: string): Column {
  const items = createColumnView(child, child.type)
  items.length = parent.length === 0 ? 0 : parent.offsets[parent.length]
  const valid = items.valid?.subarray(0, items.length)
  for (let index = valid?.indexOf(0) ?? -1; index >= 0; index = valid?.indexOf(0, index + 1) ?? -1)
    fail(index, () => reason)
  return items
}

/** Fails the row that an item belongs to. Items tend to fail in order, so the search goes on from the last. */
function createItemFail({ offsets }: Column, fail: FailRow): FailRow {
  let row = 0
  return (item, reason) => {
    if (item < offsets[row]) row = 0
    while (offsets[row + 1] <= item) row++
    fail(row, reason)
  }
}

function convertArray(source: Column, item: VespaType, fail: FailRow, changes: ConversionChanges): Column {
  if (source.type.kind !== 'list') return failAll(source, fail, `a ${source.type.kind} does not fit an array`)
  const failItem = createItemFail(source, fail)
  const items = convertField(
    getNonNullItems(source, source.children[0], failItem, NULL_ITEM_REASON),
    item,
    failItem,
    changes,
  )
  const column = createColumnView(source, createListType(items.type))
  column.children = [items]
  return column
}

function convertMap(source: Column, type: VespaTypeOfKind<'map'>, fail: FailRow, changes: ConversionChanges): Column {
  if (source.type.kind === 'struct')
    return convertMembers(source, (name) => getKeyError(name, type.key) ?? type.value, fail, changes)
  const failEntry = createItemFail(source, fail)
  const entries = source.type.kind === 'map' ? source.children : getListedEntries(source, type, failEntry)
  if (entries === undefined)
    return failAll(source, fail, `a ${source.type.kind} does not fit a ${type.weighted ? 'weighted set' : 'map'}`)
  const keys = convertField(
    getNonNullItems(source, entries[0], failEntry, 'a map has a null key'),
    type.key,
    failEntry,
    changes,
  )
  const nullValue = 'a map holds a null, which Vespa rejects or stores as the text "null"'
  const values = convertField(getNonNullItems(source, entries[1], failEntry, nullValue), type.value, failEntry, changes)
  const labels = castOrFail(keys, STRING, failEntry)
  forEachValidRow(source, (row) => {
    const duplicate = findDuplicateKey(labels, source.offsets[row], source.offsets[row + 1])
    if (duplicate >= 0)
      fail(row, () => `the key ${JSON.stringify(labels.getString(duplicate))} is repeated, so Vespa would keep one`)
  })
  const column = createColumnView(source, createMapType(STRING, values.type))
  column.children = [labels, values]
  return column
}

/** The keys and values in a list of pairs or, for a weighted set, in a list of keys that each weigh 1. */
function getListedEntries(list: Column, { weighted }: VespaTypeOfKind<'map'>, fail: FailRow): Column[] | undefined {
  if (list.type.kind !== 'list') return undefined
  const items = getNonNullItems(list, list.children[0], fail, NULL_ITEM_REASON)
  if (items.type.kind === 'struct') {
    const names = getFieldNames(items)
    const order = [
      names.findIndex((name) => /^(key|item)$/.test(name)),
      names.findIndex((name) => /^(value|weight)$/.test(name)),
    ]
    if (names.length !== 2 || order.includes(-1)) return undefined
    return order.map((index) => applyValidity(items.children[index], items.valid))
  }
  if (!weighted && items.length > 0) return undefined
  const weights = new Column(INT32, items.length)
  weights.ints = new Int32Array(items.length).fill(1)
  return [items, weights]
}

function findDuplicateKey(keys: Column, start: number, end: number): number {
  const seen = end - start > MAX_PAIRWISE_KEYS ? new Set<string>() : undefined
  for (let index = start; index < end; index++) {
    if (keys.isNull(index)) return -1
    if (seen === undefined) {
      for (let other = start; other < index; other++) if (isSameText(keys, index, other)) return index
    } else if (seen.add(keys.getString(index)).size <= index - start) return index
  }
  return -1
}

function isSameText(column: Column, row: number, other: number): boolean {
  const { bytes, offsets } = column.dictionary ?? column
  const a = column.dictionary === null ? row : column.ints[row]
  const b = column.dictionary === null ? other : column.ints[other]
  const length = offsets[a + 1] - offsets[a]
  if (length !== offsets[b + 1] - offsets[b]) return false
  for (let i = 0; i < length; i++) if (bytes[offsets[a] + i] !== bytes[offsets[b] + i]) return false
  return true
}

function getKeyError(name: string, type: VespaType): string | undefined {
  const builder = new ColumnBuilder(STRING)
  builder.appendString(name)
  let error: string | undefined
  const fail: FailRow = (_, reason) => {
    error ??= `as a key, ${reason()}`
  }
  convertField(builder.finish(), type, fail, { roundedCount: 0, hasEpochSeconds: false })
  return error
}

/** `getType` returns a member's type, or the reason why it may have no value. */
function convertMembers(
  struct: Column,
  getType: (name: string) => VespaType | string,
  fail: FailRow,
  changes: ConversionChanges,
): Column {
  const names = getFieldNames(struct)
  const children = names.map((name, i) => {
    const child = applyValidity(struct.children[i], struct.valid)
    const type = getType(name)
    const failMember: FailRow = (row, reason) => fail(row, () => `in ${quoteName(name)}, ${reason()}`)
    return typeof type === 'string' ? failAll(child, failMember, type) : convertField(child, type, failMember, changes)
  })
  return createStruct(names, children, struct.length, struct.valid)
}

function convertStruct(
  source: Column,
  { fields }: VespaTypeOfKind<'struct'>,
  fail: FailRow,
  changes: ConversionChanges,
): Column {
  const names = [...fields.keys()]
  const members = names.map((name) => createField(name, JSON_TYPE))
  const struct = source.type.kind === 'map' ? convertMapToStruct(source, members, fail) : source
  if (struct.type.kind !== 'struct') return failAll(struct, fail, `a ${struct.type.kind} does not fit a struct`)
  const getType = (name: string): VespaType | string =>
    getKeyError(name, { kind: 'string' }) ??
    fields.get(name) ??
    `the struct has no such field${formatSuggestion(name, names)}`
  return convertMembers(struct, getType, fail, changes)
}

/** The column with JSON in place of each position in the text form. */
function convertPositionTexts(source: Column): Column {
  const { type } = source
  if (type.kind !== 'string' && type.kind !== 'json') return source
  const builder = new ColumnBuilder(type)
  for (let row = 0; row < source.length; row++) {
    const text = source.isNull(row) ? '' : source.getString(row)
    const json = convertPositionText(
      type.kind === 'json' ? text.replace(/^"(.*)"$/, '$1').replaceAll('\\"', '"') : text,
    )
    if (json === undefined) builder.appendRange(source, row, row + 1)
    else builder.appendString(json)
  }
  return builder.finish()
}

function convertPosition(source: Column, fail: FailRow, changes: ConversionChanges): Column {
  let column = parseJsonLevel(convertPositionTexts(source), false, fail)
  if (column.type.kind === 'struct') {
    const names = getFieldNames(column).map((name) => COORDINATES.get(name) ?? name)
    if (new Set(names).size === names.length) column = createStruct(names, column.children, column.length, column.valid)
  } else if (column.type.kind !== 'map') return failAll(column, fail, 'a position must be a struct of lat and lng')
  const position = convertStruct(column, POSITION, fail, changes)
  for (const [name, maxDegrees] of Object.entries(DEGREES)) {
    const degrees = position.children[getFieldNames(position).indexOf(name)]
    forEachValidRow(position, (row) => {
      if (degrees === undefined || degrees.isNull(row) || !(Math.abs(degrees.floats[row]) <= maxDegrees))
        fail(row, () => `a position needs a ${name} from -${maxDegrees} to ${maxDegrees}`)
    })
  }
  return position
}
