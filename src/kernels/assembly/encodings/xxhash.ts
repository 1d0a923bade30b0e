// XXH64 with seed 0, as the xxHash specification defines it.

const PRIME_1: u64 = 0x9e3779b185ebca87
const PRIME_2: u64 = 0xc2b2ae3d27d4eb4f
const PRIME_3: u64 = 0x165667b19e3779f9
const PRIME_4: u64 = 0x85ebca77c2b2ae63
const PRIME_5: u64 = 0x27d4eb2f165667c5
const STRIPE_BYTES: usize = 32

/** The checksum of a zstd frame: the low 32 bits of its content's XXH64 (RFC 8878, section 3.1.1). */
export function computeZstdChecksum(address: usize, byteCount: usize): u32 {
  const end = address + byteCount
  const stripesEnd = end - (byteCount % STRIPE_BYTES)
  let hash = (stripesEnd > address ? hashStripes(address, stripesEnd) : PRIME_5) + u64(byteCount)
  let tail = stripesEnd
  for (; tail + 8 <= end; tail += 8) hash = rotl<u64>(hash ^ accumulateLane(0, load<u64>(tail)), 27) * PRIME_1 + PRIME_4
  for (; tail + 4 <= end; tail += 4) hash = rotl<u64>(hash ^ (u64(load<u32>(tail)) * PRIME_1), 23) * PRIME_2 + PRIME_3
  for (; tail < end; tail++) hash = rotl<u64>(hash ^ (u64(load<u8>(tail)) * PRIME_5), 11) * PRIME_1
  hash = (hash ^ (hash >> 33)) * PRIME_2
  hash = (hash ^ (hash >> 29)) * PRIME_3
  return u32(hash ^ (hash >> 32))
}

function hashStripes(address: usize, end: usize): u64 {
  let first: u64 = PRIME_1 + PRIME_2
  let second: u64 = PRIME_2
  let third: u64 = 0
  let fourth: u64 = 0 - PRIME_1
  for (; address < end; address += STRIPE_BYTES) {
    first = inline.always(accumulateLane(first, load<u64>(address)))
    second = inline.always(accumulateLane(second, load<u64>(address, 8)))
    third = inline.always(accumulateLane(third, load<u64>(address, 16)))
    fourth = inline.always(accumulateLane(fourth, load<u64>(address, 24)))
  }
  const sum = rotl<u64>(first, 1) + rotl<u64>(second, 7) + rotl<u64>(third, 12) + rotl<u64>(fourth, 18)
  return mergeAccumulator(mergeAccumulator(mergeAccumulator(mergeAccumulator(sum, first), second), third), fourth)
}

function accumulateLane(accumulator: u64, lane: u64): u64 {
  return rotl<u64>(accumulator + lane * PRIME_2, 31) * PRIME_1
}

function mergeAccumulator(hash: u64, accumulator: u64): u64 {
  return (hash ^ accumulateLane(0, accumulator)) * PRIME_1 + PRIME_4
}
