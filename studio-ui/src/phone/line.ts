/** One attempt at carrying sound both ways. */
export interface Line {
  /** With none, only the voice is carried. */
  useMicrophone(stream: MediaStream | undefined): Promise<void>;
  /** How loud the voice is now. */
  level(): number;
  close(): void;
}

export interface LineEvents {
  onOpen(): void;
  onLost(problem: string): void;
  /** Another audio peer has taken over the bot. */
  onReplaced(): void;
}
