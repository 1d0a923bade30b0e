import type { ByteSink } from '../columnar/byte-sink.js'

const ASCII_END = 0x80
/** Above this length of needle, the set-up of a native search pays, and a simple loop could be slow. */
const LONG_NEEDLE = 16

function isContinuation(byte: number): boolean {
  return (byte & 0xc0) === 0x80
}

export function countCodePoints(bytes: Uint8Array, start: number, end: number): number {
  let count = 0
  for (let at = start; at < end; at++) count += +!isContinuation(bytes[at])
  return count
}

/** The offset so many code points after `start`, at most `end`. */
export function skipForward(bytes: Uint8Array, start: number, end: number, count: number): number {
  let at = start
  for (let left = count; left > 0 && at < end; left--) {
    do at++
    while (at < end && isContinuation(bytes[at]))
  }
  return at
}

/** The offset so many code points before `end`, at least `start`. */
export function skipBack(bytes: Uint8Array, start: number, end: number, count: number): number {
  let at = end
  for (let left = count; left > 0 && at > start; left--) {
    do at--
    while (at > start && isContinuation(bytes[at]))
  }
  return at
}

/** Whether `needle[from, to)` lies in `bytes` at `at`. */
export function matchesAt(bytes: Uint8Array, at: number, needle: Uint8Array, from: number, to: number): boolean {
  for (let i = from, j = at; i < to; i++, j++) if (bytes[j] !== needle[i]) return false
  return true
}

/** The first offset of `needle[from, to)` in `bytes[start, end)`, or -1. */
export function findBytes(
  bytes: Uint8Array,
  start: number,
  end: number,
  needle: Uint8Array,
  from: number,
  to: number,
): number {
  const last = end - (to - from)
  if (from === to) return start
  if (to - from > LONG_NEEDLE && last >= start) {
    const found = Buffer.from(bytes.buffer, bytes.byteOffset + start, end - start).indexOf(needle.subarray(from, to))
    return found < 0 ? -1 : start + found
  }
  const first = needle[from]
  for (let at = start; at <= last; at++) if (bytes[at] === first && matchesAt(bytes, at, needle, from, to)) return at
  return -1
}

export function isSpace(byte: number): boolean {
  return byte === 0x20 || (byte >= 0x09 && byte <= 0x0d)
}

export function skipSpaces(bytes: Uint8Array, start: number, end: number): number {
  let at = start
  while (at < end && isSpace(bytes[at])) at++
  return at
}

export function skipSpacesBack(bytes: Uint8Array, start: number, end: number): number {
  let at = end
  while (at > start && isSpace(bytes[at - 1])) at--
  return at
}

/** Appends `text[from, to)`. Short ASCII text is copied in less time than the encoder takes to start. */
export function appendChars(sink: ByteSink, text: string, from = 0, to = text.length): void {
  sink.reserve(to - from)
  const { bytes } = sink
  let at = from
  for (; at < to && text.charCodeAt(at) < ASCII_END; at++) bytes[sink.length++] = text.charCodeAt(at)
  if (at < to) sink.appendText(text.slice(at, to))
}
