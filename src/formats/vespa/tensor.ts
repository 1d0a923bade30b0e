import type { Cell, TensorType } from './types.js'

/** Thrown for a value that is no tensor of its type. It is no `Error`, since a stack trace costs more than a row. */
export class InvalidTensor {
  constructor(readonly reason: string) {}
}

type Members = Record<string, unknown>

const HEX_DIGITS: Record<Cell, number> = { int8: 2, bfloat16: 4, float: 8, double: 16 }
const WRAPPERS = ['values', 'cells', 'blocks']
/** Cells with an address may leave most of a block out, so a small value could require any amount of memory. */
const MAX_SPARSE_CELLS = 2 ** 24

export function getBlockSize({ indexed }: TensorType): number {
  return indexed.reduce((product, { size }) => product * size, 1)
}

/** The key under which a feed holds the form that `readTensor` gives. */
export function getWrapperKey({ mapped, indexed }: TensorType): string {
  return mapped.length === 0 ? 'values' : indexed.length === 0 ? 'cells' : 'blocks'
}

/**
 * Turns any JSON form of a tensor into the one that `getColumnType` describes: a flat array without mapped dimensions, an
 * object by label with one, and an array of addressed blocks with more. `convertCell` checks each number, and may round it.
 */
export function readTensor(json: unknown, type: TensorType, convertCell: (value: number) => number): unknown {
  const { mapped, indexed } = type
  const blocks = parseBlocks(removeWrapper(json, type), type).map(([labels, values]) => ({
    labels,
    values: values.map(convertCell),
  }))
  if (mapped.length === 0) return blocks[0].values
  const getBlockValue = (values: number[]): unknown => (indexed.length > 0 ? values : values[0])
  if (mapped.length === 1)
    return Object.fromEntries(blocks.map(({ labels, values }) => [labels[0], getBlockValue(values)]))
  return blocks.map(({ labels, values }) => ({
    address: Object.fromEntries(mapped.map((name, i) => [name, labels[i]])),
    [indexed.length > 0 ? 'values' : 'value']: getBlockValue(values),
  }))
}

function isObject(json: unknown): json is Members {
  return typeof json === 'object' && json !== null && !Array.isArray(json)
}

/** A label may equal a wrapper's key. Its value distinguishes them: a cell or a block, or something more. */
function removeWrapper(json: unknown, { mapped }: TensorType): unknown {
  if (!isObject(json)) return json
  const keys = Object.keys(json).filter((key) => key !== 'type' || !String(json.type).startsWith('tensor'))
  if (keys.length !== 1 || !WRAPPERS.includes(keys[0])) return json
  const inner = json[keys[0]]
  return mapped.length === 0 || isObject(inner) || isAddressed(inner) ? inner : json
}

function isAddressed(json: unknown): json is Members[] {
  return Array.isArray(json) && json.every((item) => isObject(item) && isObject(item.address))
}

function parseBlocks(json: unknown, type: TensorType): [labels: string[], values: number[]][] {
  const { mapped } = type
  if (isAddressed(json) && (mapped.length > 0 || json.length > 0)) return parseAddressedBlocks(json, type)
  if (mapped.length === 0) return [[[], parseBlock(json, type)]]
  if (mapped.length === 1 && isObject(json))
    return Object.entries(json).map(([label, block]) => [[label], parseBlock(block, type)])
  const forms = mapped.length === 1 ? 'a map from labels, or a list' : 'a list'
  throw new InvalidTensor(`the tensor must be ${forms} of entries with an address`)
}

function parseAddressedBlocks(entries: Members[], type: TensorType): [string[], number[]][] {
  const blocks = new Map<string, [string[], number[]]>()
  const seenAddresses = new Set<string>()
  for (const { address, value, values } of entries) {
    const indexed = values === undefined ? type.indexed : []
    const names = [...type.mapped, ...indexed.map(({ name }) => name)]
    const parts = names.map((name) => (address as Members)[name])
    const isLabel = (part: unknown): boolean => typeof part === 'string' || Number.isSafeInteger(part)
    if (Object.keys(address as Members).length !== names.length || !parts.every(isLabel))
      throw new InvalidTensor(`each address in the tensor must have a label for ${names.join(', ')}, and no other`)
    const labels = parts.slice(0, type.mapped.length).map(String)
    const key = JSON.stringify(labels)
    const cellIndex = indexed.reduce((sum, { size }, i) => sum * size + parseIndex(parts[labels.length + i], size), 0)
    if (seenAddresses.has(key) || seenAddresses.has(key + cellIndex) || (values !== undefined && blocks.has(key)))
      throw new InvalidTensor(`the tensor has the address ${JSON.stringify(address)} twice`)
    seenAddresses.add(values === undefined ? key + cellIndex : key)
    if (values === undefined && (blocks.size + 1) * getBlockSize(type) > MAX_SPARSE_CELLS)
      throw new InvalidTensor(`a tensor that is given cell by cell may have at most ${MAX_SPARSE_CELLS} cells`)
    const block =
      values === undefined ? (blocks.get(key)?.[1] ?? new Array(getBlockSize(type)).fill(0)) : parseBlock(values, type)
    if (values === undefined) block[cellIndex] = parseCellValue(value)
    blocks.set(key, [labels, block])
  }
  return [...blocks.values()]
}

function parseIndex(label: unknown, size: number): number {
  if (/^\d+$/.test(String(label)) && Number(label) < size) return Number(label)
  throw new InvalidTensor(`the tensor has the index ${JSON.stringify(label)} in a dimension of ${size}`)
}

function parseBlock(json: unknown, type: TensorType): number[] {
  if (type.indexed.length === 0) return [parseCellValue(json)]
  const values =
    typeof json === 'string' ? decodeHexCells(json, inferHexCell(json, type)) : flattenArrays(json, type, 0)
  if (values.length !== getBlockSize(type)) throw new InvalidTensor(describeSizeMismatch(values.length, type))
  return values
}

export function describeSizeMismatch(count: number, type: TensorType): string {
  return `there are ${count} values where the tensor has ${getBlockSize(type)}`
}

/** Arrays may be flat, or nest as the dimensions do. */
function flattenArrays(json: unknown, type: TensorType, depth: number): number[] {
  if (!Array.isArray(json)) throw new InvalidTensor('the tensor needs a list of numbers here')
  const isNested = Array.isArray(json[0]) && depth + 1 < type.indexed.length
  const { name, size } = type.indexed[depth]
  if ((isNested || depth > 0) && json.length !== size)
    throw new InvalidTensor(`there are ${json.length} values where the tensor's dimension ${name} has ${size}`)
  return isNested ? json.flatMap((inner) => flattenArrays(inner, type, depth + 1)) : json.map(parseCellValue)
}

function parseCellValue(json: unknown): number {
  const value = typeof json === 'string' && /^-?[\d.]+(e[+-]?\d+)?$/i.test(json) ? Number(json) : json
  if (typeof value === 'number' && Number.isFinite(value)) return value
  throw new InvalidTensor(`the tensor holds ${JSON.stringify(json ?? null).slice(0, 60)} where a number should be`)
}

/** The number of digits for each value gives the cell type. Vespa converts between all of them, except to int8. */
function inferHexCell(text: string, type: TensorType): Cell {
  const cells = type.cell === 'int8' ? [] : (Object.keys(HEX_DIGITS) as Cell[])
  return cells.find((cell) => HEX_DIGITS[cell] * getBlockSize(type) === text.length) ?? type.cell
}

function decodeHexCells(text: string, cell: Cell): number[] {
  const width = HEX_DIGITS[cell] / 2
  const bytes = Buffer.from(text, 'hex')
  if (2 * bytes.length !== text.length || bytes.length % width !== 0)
    throw new InvalidTensor(`the tensor holds text that is not ${HEX_DIGITS[cell]} hex digits for each ${cell}`)
  const padded = Buffer.alloc(4)
  return Array.from({ length: bytes.length / width }, (_, i) => {
    if (cell === 'int8') return bytes.readInt8(i)
    if (cell === 'double') return parseCellValue(bytes.readDoubleBE(8 * i))
    // A bfloat16 is the upper half of a float.
    bytes.copy(padded, 0, width * i, width * (i + 1))
    return parseCellValue(padded.readFloatBE())
  })
}
