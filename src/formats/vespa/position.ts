const NUMBER = String.raw`\d+(?:\.\d+)?`
/** The direction comes before the number, after it, or in place of the degree sign: `N37.4`, `37.4N`, `37N24.9`. */
const COORDINATE = new RegExp(
  `^(?<prefix>[NSEW-])?\\s*(?<degrees>${NUMBER})` +
    `(?:(?:(?<infix>[NSEW])|[°o])\\s*(?:(?<minutes>${NUMBER})(?:'\\s*(?:(?<seconds>${NUMBER})"?)?)?)?)?` +
    '(?<suffix>[NSEW])?$',
)
const DEFAULT_AXES = ['lat', 'lng']
const AXES: Record<string, string> = { N: 'lat', S: 'lat', E: 'lng', W: 'lng' }

/** Converts a position's text form, such as `N37.4;W122.0`, to the JSON `{"lat":37.4,"lng":-122}`. */
export function convertPositionText(text: string): string | undefined {
  const coordinates = text.split(';', 3).map((part, index) => parseCoordinate(part.trim(), DEFAULT_AXES[index]))
  const { lat, lng } = Object.fromEntries(coordinates.filter((coordinate) => coordinate !== undefined))
  return coordinates.length === 2 && lat !== undefined && lng !== undefined ? JSON.stringify({ lat, lng }) : undefined
}

function parseCoordinate(text: string, defaultAxis: string): [axis: string, degrees: number] | undefined {
  const { prefix, infix, suffix, degrees, minutes = '0', seconds = '0' } = COORDINATE.exec(text)?.groups ?? {}
  const directions = [prefix, infix, suffix].filter((direction) => direction !== undefined)
  if (degrees === undefined || directions.length > 1 || Number(minutes) >= 60 || Number(seconds) >= 60) return undefined
  const [direction = '+'] = directions
  const magnitude = Number(degrees) + Number(minutes) / 60 + Number(seconds) / 3600
  return [AXES[direction] ?? defaultAxis, 'SW-'.includes(direction) ? -magnitude : magnitude]
}
