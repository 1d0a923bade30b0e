// How the decoder and the encoder stop: a function that returns an address returns `STOPPED` instead.
import { REQUIRED_BYTES, STOP_INSTRUCTION, STOP_ROW, Status } from './program'

export const STOPPED: usize = 0

let stateAddress: usize = 0
let stopStatus = Status.Ok

export function beginCall(state: usize): void {
  stateAddress = state
  stopStatus = Status.Ok
}

export function getState(): usize {
  return stateAddress
}

export function getStatus(): Status {
  return stopStatus
}

export function stop(status: Status, instruction: usize, row: usize = 0): usize {
  stopStatus = status
  store<usize>(stateAddress, instruction, STOP_INSTRUCTION)
  store<usize>(stateAddress, row, STOP_ROW)
  return STOPPED
}

export function requestMemory(byteCount: u64): usize {
  store<u32>(stateAddress, u32(min<u64>(byteCount, u32.MAX_VALUE)), REQUIRED_BYTES)
  return stop(Status.NeedsMemory, 0)
}
