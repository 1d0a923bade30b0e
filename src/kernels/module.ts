import { readFileSync } from 'node:fs'

let kernelModule: WebAssembly.Module | undefined

/** The compiled kernels. Beside the sources lies the debug build, and in `dist/` the release build. */
export function getKernelModule(): object {
  kernelModule ??= new WebAssembly.Module(readFileSync(new URL('kernels.wasm', import.meta.url)))
  return kernelModule
}

/** Gives a worker its parent's module, so that the threads share one copy of the machine code. */
export function setKernelModule(module: object): void {
  kernelModule = module
}
