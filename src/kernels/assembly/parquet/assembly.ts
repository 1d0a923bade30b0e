// Dremel's record assembly, over i32 levels. Levels follow no predictable pattern, so the loops do not branch on them.

export function fillLevels(levels: usize, levelCount: u32, level: i32): void {
  const vector = i32x4.splat(level)
  for (const end = levels + (levelCount << 2); levels < end; levels += 16) v128.store(levels, vector)
}

export function countLevels(levels: usize, levelCount: u32, level: i32): u32 {
  const expected = i32x4.splat(level)
  let matchCount: u32 = 0
  for (; levelCount >= 4; levelCount -= 4, levels += 16)
    matchCount += popcnt(i32x4.bitmask(i32x4.eq(v128.load(levels), expected)))
  return matchCount + popcnt(i32x4.bitmask(i32x4.eq(v128.load(levels), expected)) & ((1 << levelCount) - 1))
}

/** The index of the level that starts a row after `rowCount` others have started. There is such a level. */
export function findRowStart(repetitions: usize, rowCount: u32): u32 {
  let index: u32 = 0
  for (let remainingCount = i32(rowCount); remainingCount >= 0; index++)
    remainingCount -= i32(load<i32>(repetitions + (index << 2)) === 0)
  return index - 1
}

/** Writes the validity of each level that is a row of the leaf's column, and returns the row count. */
export function assembleLeafValidity(
  definitions: usize,
  levelCount: u32,
  valueLevel: i32,
  rowLevel: i32,
  valid: usize,
): u32 {
  let rowCount: u32 = 0
  for (const end = definitions + (levelCount << 2); definitions < end; definitions += 4) {
    const level = load<i32>(definitions)
    store<u8>(valid + rowCount, u8(level >= valueLevel))
    rowCount += u32(level >= rowLevel)
  }
  return rowCount
}

/** Writes the validity and the offsets of a container's rows, and returns their count. Outside any list `repetitions` is 0. */
export function assembleContainer(
  definitions: usize,
  repetitions: usize,
  levelCount: u32,
  valueLevel: i32,
  rowLevel: i32,
  rowRepetition: i32,
  valid: usize,
  offsets: usize,
): u32 {
  let rowCount: u32 = 0
  let itemCount: u32 = 0
  store<u32>(offsets, 0)
  for (let offset: u32 = 0; offset < levelCount << 2; offset += 4) {
    const level = load<i32>(definitions + offset)
    const repetition = repetitions === 0 ? 0 : load<i32>(repetitions + offset)
    store<u8>(valid + rowCount, u8(level >= valueLevel))
    rowCount += u32(repetition <= rowRepetition) & u32(level >= rowLevel)
    itemCount += u32(repetition <= rowRepetition + 1) & u32(level > valueLevel)
    store<u32>(offsets + (rowCount << 2), itemCount)
  }
  return rowCount
}
