import type { paths } from "./schema";

/** A POST, described as data so that the same thing can be sent or shown as a curl command. */
export interface Call {
  path: string;
  body?: object | File;
}

type BotAction = {
  [P in keyof paths]: P extends `/api/brain/{bot}/${infer Action}` ? Action : never;
}[keyof paths];

type RequestOf<A extends BotAction> = NonNullable<paths[`/api/brain/{bot}/${A}`]["post"]>;

type BodyOf<A extends BotAction> = RequestOf<A>["requestBody"] extends undefined
  ? undefined
  : Extract<NonNullable<RequestOf<A>["requestBody"]>["content"]["application/json"], object>;

export function brainCall<A extends BotAction>(bot: string, action: A, body: BodyOf<A>): Call {
  return { path: `/api/brain/${encodeURIComponent(bot)}/${action}`, body };
}

export function toRequest({ path, body }: Call): Request {
  return new Request(path, {
    method: "POST",
    body: body instanceof File ? body : JSON.stringify(body),
  });
}

/** Quotes one argument for a POSIX shell. Inside single quotes, only a single quote is special. */
export function quote(argument: string): string {
  return /^[\w@%+:,./-]+$/.test(argument) ? argument : `'${argument.replaceAll("'", `'\\''`)}'`;
}

export function toCurl({ path, body }: Call, origin: string, tokenRequired = false): string {
  const local = ["127.0.0.1", "localhost", "[::1]"].includes(new URL(origin).hostname);
  const token = local && !tokenRequired ? [] : [`-H "Authorization: Bearer $STATION_TOKEN"`];
  const data =
    body instanceof File
      ? ["--data-binary", quote(`@./${body.name}`)]
      : ["-d", quote(JSON.stringify(body ?? {}))];
  return ["curl", quote(origin + path), ...token, ...data].join(" ");
}
