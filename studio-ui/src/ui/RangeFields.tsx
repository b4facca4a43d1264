import type { VNode } from "preact";
import type { Range } from "../timeline/scale";
import { MINUTE, SECOND } from "./format";
import { Problem } from "./parts";

/** A range as two `datetime-local` fields hold it. */
export type Fields = Record<"From" | "To", string>;

function localField(time: number): string {
  return new Date(time - new Date(time).getTimezoneOffset() * MINUTE).toISOString().slice(0, 19);
}

/** Widens the range to whole seconds. */
export function toFields({ from, to }: Range): Fields {
  return { From: localField(from), To: localField(Math.ceil(to / SECOND) * SECOND) };
}

/** Undefined until both ends are given, in order. */
export function toRange({ From, To }: Fields): Range | undefined {
  const [from, to] = [Date.parse(From), Date.parse(To)];
  return from < to ? { from, to } : undefined;
}

export function RangeFields(props: { fields: Fields; onChange: (fields: Fields) => void }): VNode {
  const { fields, onChange } = props;
  const backwards = fields.From && fields.To && !toRange(fields);
  return (
    <div class="stack">
      {(["From", "To"] as const).map((name) => (
        <label key={name} class="row">
          <span class="grow">{name}</span>
          <input
            type="datetime-local"
            step={1}
            required
            value={fields[name]}
            onInput={(event) => onChange({ ...fields, [name]: event.currentTarget.value })}
          />
        </label>
      ))}
      <Problem>{backwards ? "the end has to come after the start" : ""}</Problem>
    </div>
  );
}
