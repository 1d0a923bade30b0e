export { checkAvroRowCount, decodeAvroRows } from './decode'
export { encodeAvroRows } from './encode'
