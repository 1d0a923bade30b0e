declare module 'libbzip2-wasm' {
  export interface Libbzip2 {
    /** The output is a view of the module's memory, which `delete` leaves for `_free`. */
    compressBZ2(
      uncompressed: Uint8Array,
      level: number,
      work: number,
    ): { error: number; output: Uint8Array; delete(): void }
    _free(pointer: number): void
  }
  export default function start(hooks: { onRuntimeInitialized(): void }): Libbzip2
}
