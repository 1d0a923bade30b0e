// Reads keys, and finds repeated ones in the objects that have no member nodes: maps and json values.

import { QUOTE } from '../characters'
import { compareBytes } from '../encodings/bytes'
import { hashBytes } from '../encodings/hash'
import { KIND_MASK, NEEDS_REWRITE, ShredError, ValueKind } from './layout'
import { checkTapeCapacity, ShredState, setError } from './state'
import { decodeString } from './strings'
import { getTokenTag, scanString } from './tokens'

/** An element of the key stack has the key's hash, and the start and the end of its text. */
const STACK_ELEMENT_BYTES: usize = 12
const VECTOR_BYTES: usize = 16

export function hashKey(state: ShredState, address: usize, length: u32): u32 {
  const seed = state.hashSeed
  return u32(inline.always(hashBytes(address, length, seed)) >> 32)
}

/** Sets `keyAddress`, `keyLength` and `keyHash`, and returns the address after the key. */
export function readKey(state: ShredState, quote: usize): usize {
  if (load<u8>(quote) !== QUOTE) return setError(state, ShredError.ExpectedKey, quote)
  const token = inline.always(scanString(state, quote))
  const end = usize(token)
  if (end === 0) return 0
  let address = quote + 1
  let length = u32(end - quote - 2)
  if ((getTokenTag(token) & NEEDS_REWRITE) !== 0) {
    if ((getTokenTag(token) & KIND_MASK) === ValueKind.LoneSurrogate) {
      return setError(state, ShredError.LoneSurrogateInKey, quote)
    }
    if (!checkTapeCapacity(state, VECTOR_BYTES + length)) return 0
    address = state.tapeTop
    length = u32(decodeString(quote + 1, address) - address)
  }
  state.keyAddress = address
  state.keyLength = length
  state.keyHash = inline.always(hashKey(state, address, length))
  return end
}

/** Reads a key and pushes it on the key stack. */
export function pushKey(state: ShredState, quote: usize): usize {
  const end = inline.always(readKey(state, quote))
  if (end === 0 || !inline.always(checkTapeCapacity(state, STACK_ELEMENT_BYTES))) return 0
  const element = state.keyStackTop - STACK_ELEMENT_BYTES
  store<u32>(element, state.keyHash)
  store<u32>(element, quote, 4)
  store<u32>(element, end, 8)
  state.keyStackTop = element
  return end
}

/** Pops the keys that were pushed since the stack's top was `base`. Returns false if one of them is repeated. */
export function popKeys(state: ShredState, base: usize): bool {
  const keyCount = u32((base - state.keyStackTop) / STACK_ELEMENT_BYTES)
  if (keyCount > 1 && !checkDistinctKeys(state, base, keyCount)) return false
  state.keyStackTop = base
  return true
}

function checkDistinctKeys(state: ShredState, base: usize, keyCount: u32): bool {
  const shift = clz(keyCount) - 2
  const tableBytes = usize(4) << (32 - shift)
  if (!checkTapeCapacity(state, tableBytes)) return false
  const table = state.tapeTop
  for (let offset: usize = 0; offset < tableBytes; offset += VECTOR_BYTES) v128.store(table + offset, i32x4.splat(0))
  for (let element = base - STACK_ELEMENT_BYTES; element >= state.keyStackTop; element -= STACK_ELEMENT_BYTES) {
    const hash = load<u32>(element)
    let offset = usize(hash >> shift) << 2
    for (; load<u32>(table + offset) !== 0; offset = (offset + 4) & (tableBytes - 1)) {
      const other = load<usize>(table + offset)
      if (load<u32>(other) === hash && !checkDifferentText(state, other, element, tableBytes)) return false
    }
    store<u32>(table + offset, element)
  }
  return true
}

function checkDifferentText(state: ShredState, earlier: usize, later: usize, tableBytes: usize): bool {
  const earlierQuote = load<usize>(earlier, 4)
  const laterQuote = load<usize>(later, 4)
  const textBytes = load<usize>(earlier, 8) - earlierQuote + load<usize>(later, 8) - laterQuote
  if (!checkTapeCapacity(state, tableBytes + textBytes + VECTOR_BYTES)) return false
  const left = state.tapeTop + tableBytes
  const right = decodeString(earlierQuote + 1, left)
  if (compareBytes(left, right - left, right, decodeString(laterQuote + 1, right) - right) !== 0) return true
  setError(state, ShredError.RepeatedKey, laterQuote)
  return false
}
