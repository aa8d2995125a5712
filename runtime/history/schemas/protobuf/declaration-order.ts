import protobuf from 'protobufjs';

/**
 * For each message of a file, how many maps the message around it has declared by then. The parser
 * keeps no order between fields and messages. `prefix` is the full name of the file's package.
 */
export function countEarlierMaps(text: string, prefix: string): [fullName: string, maps: number][] {
  const tokens = protobuf.tokenize(text, false);
  const counts: [string, number][] = [];
  const outer: { name: string; maps: number }[] = [];
  let block = { name: prefix, maps: 0 };
  let [beforeLast, last] = ['', ''];
  for (let token = tokens.next(); token !== null; token = tokens.next()) {
    if (token === '"' || token === "'") {
      // A string's content and its closing quote.
      tokens.next();
      tokens.next();
    } else if (token === '<' && last === 'map') block.maps++;
    else if (token === '}') block = outer.pop() ?? block;
    else if (token === '{') {
      const name = `${block.name}.${last}`;
      if (beforeLast === 'message') counts.push([name, block.maps]);
      outer.push(block);
      block = { name, maps: 0 };
    }
    [beforeLast, last] = [last, token];
  }
  return counts;
}
