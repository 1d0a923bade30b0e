// Dremel's shredding, a column at a time. A slot is an entry that gets levels: a row index, or the complement of the
// definition level where an ancestor is null or empty.

/** Replaces the slots of null rows by `~nullLevel`, and returns how many there were. */
export function markNullSlots(slots: usize, slotCount: u32, valid: usize, nullLevel: i32, target: usize): u32 {
  let nullCount: u32 = 0
  for (let offset: u32 = 0; offset < slotCount << 2; offset += 4) {
    const slot = load<i32>(slots + offset)
    const isNull = u32(slot >= 0) & (u32(load<u8>(valid + max(slot, 0))) ^ 1)
    store<i32>(target + offset, select<i32>(~nullLevel, slot, isNull !== 0))
    nullCount += isNull
  }
  return nullCount
}

/**
 * Replaces each list's slot by those of its items, or by `~emptyLevel`, and writes their repetition levels. Outside any
 * list `repetitions` is 0. Returns the new slot count.
 */
export function expandListSlots(
  slots: usize,
  repetitions: usize,
  slotCount: u32,
  offsets: usize,
  emptyLevel: i32,
  itemRepetition: i32,
  targetSlots: usize,
  targetRepetitions: usize,
): u32 {
  const itemRepetitions = i32x4.splat(itemRepetition)
  let output: u32 = 0
  for (let offset: u32 = 0; offset < slotCount << 2; offset += 4) {
    const slot = load<i32>(slots + offset)
    const range = offsets + (max(slot, 0) << 2)
    const firstItem = load<i32>(range)
    const itemCount = select<i32>(load<i32>(range, 4) - firstItem, 0, slot >= 0)
    // Four at a time, so that short lists take no branch that depends on their length.
    let done = 0
    do {
      v128.store(targetSlots + output + (done << 2), i32x4.add(i32x4.splat(firstItem + done), i32x4(0, 1, 2, 3)))
      v128.store(targetRepetitions + output + (done << 2), itemRepetitions)
      done += 4
    } while (done < itemCount)
    store<i32>(targetSlots + output, select<i32>(firstItem, select<i32>(~emptyLevel, slot, slot >= 0), itemCount > 0))
    store<i32>(targetRepetitions + output, repetitions === 0 ? 0 : load<i32>(repetitions + offset))
    output += max(itemCount, 1) << 2
  }
  return output >> 2
}

/** Writes each slot's definition level, lists the rows that have a value, and returns their count. */
export function splitSlots(slots: usize, slotCount: u32, valueLevel: i32, levels: usize, rows: usize): u32 {
  let output = rows
  for (let offset: u32 = 0; offset < slotCount << 2; offset += 4) {
    const slot = load<i32>(slots + offset)
    store<i32>(levels + offset, select<i32>(valueLevel, ~slot, slot >= 0))
    store<i32>(output, slot)
    output += u32(slot >= 0) << 2
  }
  return u32(output - rows) >> 2
}
