/** The first address after the module's static data. */
export function getHeapBase(): usize {
  return __heap_base
}

export function isDebugBuild(): bool {
  return !ASC_NO_ASSERT
}

/** The two ranges may overlap. */
export function copyMemory(target: usize, source: usize, byteCount: usize): void {
  memory.copy(target, source, byteCount)
}

export function fillMemory(target: usize, value: u8, byteCount: usize): void {
  memory.fill(target, value, byteCount)
}

/** Copies in steps of 16 bytes, so it writes up to 16 bytes past the end. `memory.copy` calls out of WebAssembly. */
export function copyVectors(target: usize, source: usize, byteCount: usize): void {
  let offset: usize = 0
  do {
    v128.store(target + offset, v128.load(source + offset))
    offset += 16
  } while (offset < byteCount)
}

/** From this length `memory.copy` is faster than `copyVectors`. */
const LONG_COPY_BYTES: usize = 256

/** Copies a value of any length, and up to 32 bytes more. Most take the first branch, which has no loop to mispredict. */
export function copyBytes(target: usize, source: usize, byteCount: usize): void {
  if (byteCount <= 32) {
    v128.store(target, v128.load(source))
    v128.store(target, v128.load(source, 16), 16)
  } else if (byteCount < LONG_COPY_BYTES) inline.always(copyVectors(target, source, byteCount))
  else memory.copy(target, source, byteCount)
}
