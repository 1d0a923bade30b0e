export {
  copyJsonBooleans,
  copyJsonStrings,
  findJsonKind,
  selectJsonFields,
  writeJsonValidity,
} from './columns'
export { copyJsonText } from './minify'
export { addJsonNodeChunk, ensureJsonChild, ensureJsonMember } from './nodes'
export { shredJsonRecords } from './records'
export { shredJsonMembers, shredJsonValue } from './shred'
export { findJsonValueEnd, skipJsonValue } from './skip'
export { splitJsonContainers } from './split'
export { groupJsonTape, resetJsonTape, rollBackJsonRecord } from './tape'
