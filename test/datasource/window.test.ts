import { expect, test } from 'vitest'
import { PAGE_BYTES, RangeFeed, TextWindow, WINDOW_PADDING } from '../../src/datasource/readers/window.js'
import { RecordCarry } from '../../src/execution/record-carry.js'
import { MAX_RECORD_BYTES } from '../../src/job/limits.js'

const allocate = (byteCount) => new Uint8Array(byteCount)

test('a window reads from page-aligned offsets to page-aligned positions, wherever records end', async () => {
  const reads = []
  const read = async (offset, _, target) => void reads.push([offset, target.byteOffset])
  const feed = new RangeFeed({ size: 2 ** 22, read }, 0, 2 ** 21 + 5)
  const window = new TextWindow(feed, allocate(2 ** 16 + WINDOW_PADDING), { allocate })
  while (window.canAdvance) {
    await window.advance()
    window.start = window.end - 777
  }
  expect(reads.length).toBeGreaterThan(60)
  expect(reads.flat().filter((position) => position % PAGE_BYTES !== 0)).toEqual([])
})

test('a window that nears the longest record grows once, to hold it', () => {
  const window = new TextWindow({ isExhausted: false }, allocate(MAX_RECORD_BYTES / 7 + WINDOW_PADDING), { allocate })
  window.end = window.capacity
  window.moveTo(window.bytes)
  expect(window.capacity).toBeGreaterThan(MAX_RECORD_BYTES)
  const { bytes } = window
  window.end = MAX_RECORD_BYTES
  window.moveTo(bytes)
  expect(window.bytes === bytes).toBe(true)
})

test('a carried record stays in one buffer while it is tried again with more', () => {
  const carry = new RecordCarry()
  carry.append(Buffer.from('abcd'))
  const first = carry.takeWith(Buffer.from('ef'))
  carry.append(first.subarray(1, 5))
  const second = carry.takeWith(Buffer.from('FG'))
  expect(Buffer.from(second).toString()).toBe('bcdeFG')
  expect(second.buffer).toBe(first.buffer)
})
