import type { Batch } from './batch.js'
import type { Column } from './column.js'
import type { RowOptions, ValueReader } from './rows-leaf.js'
import { createLeafReader } from './rows-leaf.js'
import { type DataType, type Field, getChildFields, isLeaf } from './types.js'

export type Row = Record<string, unknown>

/** This many rows' values stay in the processor's cache until they are put into objects. */
const ROWS_PER_STEP = 1024

/**
 * Returns a function that makes plain JavaScript objects of a batch's rows, or of some. Objects that are made a
 * thousand at a time and then dropped cost the garbage collector far less than a whole batch of them.
 */
export function createRowConverter(
  fields: readonly Field[],
  options: RowOptions,
): (batch: Batch, start?: number, end?: number) => Row[] {
  const appendObjects = createObjectBuilder(fields, options, fillRows)
  return ({ columns, length }, start = 0, end = length) => {
    const rows: Row[] = []
    for (let from = start; from < end; from += ROWS_PER_STEP) {
      appendObjects(columns, from, Math.min(end, from + ROWS_PER_STEP), rows)
    }
    return rows
  }
}

type FillObjects = (template: Row, names: string[], values: unknown[][], count: number, output: Row[]) => void

function createObjectBuilder(fields: readonly Field[], options: RowOptions, fill: FillObjects) {
  // A key that comes from an object is internalized by V8, and only such keys keep an assignment fast.
  const names = fields.map(({ name }) => Object.keys({ [name]: null })[0])
  // Parsed, the template holds all its properties within the object, and `__proto__` is one like any other.
  const template: Row = JSON.parse(`{${names.map((name) => `${JSON.stringify(name)}:null`).join()}}`)
  const readers = fields.map(({ type }) => createValueReader(type, options))
  return (columns: Column[], start: number, end: number, output: Row[]): void => {
    const values = readers.map((read, i) => read(columns[i], start, end))
    fill(template, names, values, end - start, output)
  }
}

const fillStructs: FillObjects = (template, names, values, count, output) => {
  for (let i = 0; i < count; i++) {
    const row = { ...template }
    for (let field = 0; field < names.length; field++) row[names[field]] = values[field][i]
    output.push(row)
  }
}

/** V8 has one inline cache for each assignment in the source, so the unrolled ones are several times as fast. */
const fillRows: FillObjects = (template, names, values, count, output) => {
  const width = names.length
  for (let i = 0; i < count; i++) {
    const row = { ...template }
    if (width > 0) row[names[0]] = values[0][i]
    if (width > 1) row[names[1]] = values[1][i]
    if (width > 2) row[names[2]] = values[2][i]
    if (width > 3) row[names[3]] = values[3][i]
    if (width > 4) row[names[4]] = values[4][i]
    if (width > 5) row[names[5]] = values[5][i]
    if (width > 6) row[names[6]] = values[6][i]
    if (width > 7) row[names[7]] = values[7][i]
    if (width > 8) row[names[8]] = values[8][i]
    if (width > 9) row[names[9]] = values[9][i]
    if (width > 10) row[names[10]] = values[10][i]
    if (width > 11) row[names[11]] = values[11][i]
    if (width > 12) row[names[12]] = values[12][i]
    if (width > 13) row[names[13]] = values[13][i]
    if (width > 14) row[names[14]] = values[14][i]
    if (width > 15) row[names[15]] = values[15][i]
    for (let field = 16; field < width; field++) row[names[field]] = values[field][i]
    output.push(row)
  }
}

function createValueReader(type: DataType, options: RowOptions): ValueReader {
  if (isLeaf(type)) return createLeafReader(type, options)
  if (type.kind === 'struct') return createStructReader(type.fields, options)
  const readers = getChildFields(type).map((child) => createValueReader(child.type, options))
  return (column, start, end) => {
    const { offsets, children } = column
    const first = offsets[start]
    const [items, mapValues] = readers.map((read, i) => read(children[i], first, offsets[end]))
    const values: unknown[] = []
    for (let row = start; row < end; row++) {
      const from = offsets[row] - first
      const to = offsets[row + 1] - first
      if (column.isNull(row)) values.push(null)
      else values.push(type.kind === 'list' ? items.slice(from, to) : createMapValue(items, mapValues, from, to))
    }
    return values
  }
}

function createStructReader(fields: Field[], options: RowOptions): ValueReader {
  const appendObjects = createObjectBuilder(fields, options, fillStructs)
  return (column, start, end) => {
    const rows: Row[] = []
    appendObjects(column.children, start, end, rows)
    return column.valid === null ? rows : rows.map((row, i) => (column.isNull(start + i) ? null : row))
  }
}

/** A `Map`, unless a key is repeated: then only a list of pairs keeps every value. */
function createMapValue(keys: unknown[], values: unknown[], from: number, to: number): unknown {
  const map = new Map<unknown, unknown>()
  for (let i = from; i < to; i++) map.set(keys[i], values[i])
  if (map.size === to - from) return Object.defineProperty(map, 'toJSON', MAP_TO_JSON)
  return keys.slice(from, to).map((key, i) => [key, values[from + i]])
}

/** A hidden property rather than a subclass, so that the value still equals a `Map` in assertion libraries. */
const MAP_TO_JSON: PropertyDescriptor = { value: convertMapToJson, writable: true, configurable: true }

/** An object, or `[key, value]` pairs if the keys have no distinct texts. */
function convertMapToJson(this: Map<unknown, unknown>): unknown {
  const entries = [...this].map(([key, value]) => [key instanceof Date ? key.toJSON() : key, value])
  if (entries.some(([key]) => typeof key === 'object')) return entries
  const object = Object.fromEntries(entries)
  return Object.keys(object).length === entries.length ? object : entries
}
