const FIELD_PREFIX = /^bad (?:body|query|bot): (?:[\w.[\]]+: )?/;
const ROUTE_SUFFIX = /[:,] (?:GET |at )?\/api\/\S+(?: lists [\w ]+)?$/;

/** Removes the parts of an API error that only a programmer can use: a JSON path and a route. */
export function removeApiDetails(message: string): string {
  return message.replace(FIELD_PREFIX, "").replace(ROUTE_SUFFIX, "");
}

/** Replaces each setting key in `message` that has an entry in `labels`. */
export function replaceSettingKeys(message: string, labels: Record<string, string>): string {
  return message.replace(/\b[A-Z]+(?:_[A-Z]+)+\b/g, (key) => labels[key] ?? key);
}
