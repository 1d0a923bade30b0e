/** A kernel may read or write this many bytes past the end of an array from a `MemoryPool`, an `Arena` or the scratch. */
export const PADDING_BYTES = 64

/** A source of typed arrays, whose elements are uninitialized. */
export interface Allocator {
  bytes(length: number): Uint8Array
  ints(length: number): Int32Array
  floats(length: number): Float64Array
  /** Takes back an array from this allocator, or any view that starts where it does. An empty array is ignored. */
  free(array: ArrayBufferView): void
  /** Whether guard bytes follow each array, as in the debug build. An arena then allocates each array separately. */
  readonly hasGuards?: boolean
}

/** Allocates garbage-collected arrays outside linear memory. A kernel reads a copy of such an array. */
export const JS_HEAP: Allocator = {
  bytes: (length) => new Uint8Array(length),
  ints: (length) => new Int32Array(length),
  floats: (length) => new Float64Array(length),
  free: () => {},
}

/** An array of `length` elements of the same type as `model`'s. */
export function allocateLike<T extends Uint8Array | Int32Array | Float64Array>(
  model: T,
  length: number,
  allocator: Allocator,
): T {
  if (model instanceof Uint8Array) return allocator.bytes(length) as T
  return (model instanceof Int32Array ? allocator.ints(length) : allocator.floats(length)) as T
}

export function alignUp(value: number, alignment: number): number {
  return Math.ceil(value / alignment) * alignment
}
