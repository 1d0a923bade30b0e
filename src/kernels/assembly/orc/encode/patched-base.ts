// "Patched Base" in the ORC specification: a run in which a few values are far larger than the rest.
import { decodeWidth, encodeWidth, getBitWidth, packValues } from '../bit-packing'
import { MAX_RUN_LENGTH, PATCHED_BASE } from '../constants'
import { alignWidth, writeRunHeader } from './run-header'

const MIN_VALUE_COUNT: u32 = 20
/** Narrower values leave little to gain, and the patches of wider ones may not fit 64 bits with their gaps. */
const MIN_BITS: u32 = 5
const MAX_BITS: u32 = 48
/** The format allows 31, of which two may be needed to bridge long gaps. */
const MAX_PATCH_COUNT: u32 = 29
const MAX_GAP: u32 = 255
const GAP_BITS: u32 = 8
/** One value in this many may be an outlier. */
const OUTLIER_RATIO: u32 = 20
const SAMPLE_SIZE: u32 = 32
const HISTOGRAM_BYTES: usize = 128
/** For each bit width, the 16-bit count of the values that have it. */
const HISTOGRAM = memory.data(128, 16)

/**
 * Returns the address after the run, or `target` if the values do not suit one. `bitCount` is the width that a direct
 * run needs, and `workspace` has capacity for a run and its patches.
 */
export function writePatchedBase(values: usize, count: u32, bitCount: u32, workspace: usize, target: usize): usize {
  if (count < MIN_VALUE_COUNT || bitCount < MIN_BITS || bitCount > MAX_BITS) return target
  if (!isSampleSkewed(values, min(count, SAMPLE_SIZE), bitCount)) return target
  const base = findMin(values, count)
  const maxWidth = subtractBase(values, count, base, workspace)
  const width = chooseWidth(maxWidth, min(MAX_PATCH_COUNT, count / OUTLIER_RATIO))
  if (width >= maxWidth || width + 1 >= alignWidth(bitCount)) return target
  const patchWidth = decodeWidth(encodeWidth(maxWidth - width))
  if (patchWidth > MAX_BITS - GAP_BITS) return target
  const patches = workspace + MAX_RUN_LENGTH * 8
  const patchCount = extractPatches(workspace, count, width, patchWidth, patches)

  const baseBytes = (getBitWidth(abs(base)) >> 3) + 1
  const signBit: u64 = base < 0 ? u64(1) << 63 : 0
  let output = writeRunHeader(PATCHED_BASE, encodeWidth(width), count, target)
  store<u8>(output, u8(((baseBytes - 1) << 5) | encodeWidth(patchWidth)))
  store<u8>(output, u8(((GAP_BITS - 1) << 5) | patchCount), 1)
  store<u64>(output, bswap<u64>((u64(abs(base)) << u64(64 - (baseBytes << 3))) | signBit), 2)
  output = packValues(workspace, width, count, output + 2 + baseBytes)
  return packValues(patches, decodeWidth(encodeWidth(patchWidth + GAP_BITS)), patchCount, output)
}

/** Whether few values come near the full width. This spares evenly distributed values the rest of the work. */
function isSampleSkewed(values: usize, count: u32, bitCount: u32): bool {
  let largeCount: u32 = 0
  for (let index: u32 = 0; index < count; index++)
    largeCount += u32(abs(load<i64>(values + (index << 3))) >> i64(bitCount - 3) !== 0)
  return largeCount * 3 <= count
}

function findMin(values: usize, count: u32): i64 {
  let minimum = i64.MAX_VALUE
  for (let index: u32 = 0; index < count; index++) minimum = min(minimum, load<i64>(values + (index << 3)))
  return minimum
}

/** Fills the histogram too, and returns the width of the largest difference. */
function subtractBase(values: usize, count: u32, base: i64, target: usize): u32 {
  memory.fill(HISTOGRAM, 0, HISTOGRAM_BYTES)
  let bits: u64 = 0
  for (let offset: u32 = 0; offset < count << 3; offset += 8) {
    const difference = load<i64>(values + offset) - base
    const counter = HISTOGRAM + (getBitWidth(difference) << 1)
    store<i64>(target + offset, difference)
    store<u16>(counter, load<u16>(counter) + 1)
    bits |= difference
  }
  return getBitWidth(bits)
}

/** The narrowest width that at most `maxOutlierCount` values exceed. */
function chooseWidth(maxWidth: u32, maxOutlierCount: u32): u32 {
  let width = maxWidth
  for (let outlierCount: u32 = 0; width > 1; width--) {
    outlierCount += load<u16>(HISTOGRAM + (width << 1))
    if (outlierCount > maxOutlierCount) break
  }
  return decodeWidth(encodeWidth(width))
}

/** Moves the bits above `width` from the values to the patches, and returns the patch count. */
function extractPatches(values: usize, count: u32, width: u32, patchWidth: u32, patches: usize): u32 {
  let patchCount: u32 = 0
  let previousIndex: u32 = 0
  for (let index: u32 = 0; index < count; index++) {
    const value = load<u64>(values + (index << 3))
    const patch = value >> u64(width)
    if (patch === 0) continue
    for (; index - previousIndex > MAX_GAP; previousIndex += MAX_GAP)
      store<u64>(patches + (patchCount++ << 3), u64(MAX_GAP) << u64(patchWidth))
    store<u64>(patches + (patchCount++ << 3), (u64(index - previousIndex) << u64(patchWidth)) | patch)
    store<u64>(values + (index << 3), value ^ (patch << u64(width)))
    previousIndex = index
  }
  return patchCount
}
