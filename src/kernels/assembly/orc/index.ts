export { decodeOrcByteRuns, unpackOrcBooleans } from './decode/byte-rle'
export { decodeOrcDecimals } from './decode/decimals'
export { decodeOrcIntegerRuns } from './decode/integer-rle'
export { getOrcConsumedBytes } from './decode/stream'
export { decodeOrcTimestamps, joinOrcTimestamps } from './decode/timestamps'
export { accumulateOrcLengths, flagOrcBranch, narrowOrcIntegers, widenOrcBytes, widenOrcFloats } from './decode/values'
export { encodeOrcByteRuns, packOrcBooleans } from './encode/byte-rle'
export { encodeOrcDecimals } from './encode/decimals'
export { gatherOrcRanks, sortOrcDictionary } from './encode/dictionary'
export { encodeOrcIntegerRuns } from './encode/integer-rle'
export { findUnsupportedOrcTimestamp, splitOrcTimestamps } from './encode/timestamps'
export {
  gatherOrcBytes,
  gatherOrcFloats,
  gatherOrcIntegers,
  gatherOrcLengths,
  gatherOrcStrings,
  selectOrcItems,
} from './encode/values'
