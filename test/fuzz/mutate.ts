const BOUNDARY_BYTES = [0, 1, 0x7f, 0x80, 0xfe, 0xff]
// biome-ignore format: a table
const TEXT_TOKENS = [
  '"', '""', ',', ';', '\t', '\n', '\r\n', '\r', ' ', '\\', '\\"', '\\u', '\\ud83e', '\\u0000', '{', '}', '[', ']', ':', '{}', '[]',
  'null', 'true', 'NaN', '-', '.', 'e', 'E+400', '0', '9223372036854775808', '0.1234567890123456789', '2024-02-30', 'T24:00:00Z',
  '雪', '🦊', 'x'.repeat(63), '"k":', ' '.repeat(65),
]

/** Changes that keep the length, and so the offsets of a binary file. */
function overwrite(bytes, rng) {
  const offset = rng.below(bytes.length)
  const copy = Buffer.from(bytes)
  const end = Math.min(bytes.length, offset + 1 + rng.below(10))
  const kind = rng.below(4)
  if (kind === 0) copy[offset] ^= 1 << rng.below(8)
  else if (kind === 1) copy[offset] += rng.below(9) - 4
  else if (kind === 2) copy.fill(rng.pick(BOUNDARY_BYTES), offset, end)
  else bytes.copy(copy, rng.below(bytes.length), offset, end)
  return copy
}

function splice(bytes, rng) {
  const [offset, source] = [rng.below(bytes.length), rng.below(bytes.length)]
  const inserted = rng.chance(0.7)
    ? Buffer.from(rng.pick(TEXT_TOKENS))
    : bytes.subarray(source, source + rng.below(200))
  const rest = rng.chance(0.03) ? [] : [bytes.subarray(offset + (rng.chance(0.5) ? 0 : rng.below(12)))]
  return Buffer.concat([bytes.subarray(0, offset), inserted, ...rest])
}

/** One to four random changes. */
export function mutate(bytes, isText, rng) {
  let mutated = bytes
  for (let count = 1 + rng.below(1 + rng.below(4)); count > 0 && mutated.length > 0; count--)
    mutated = (rng.chance(isText ? 0.8 : 0.03) ? splice : overwrite)(mutated, rng)
  return mutated
}
