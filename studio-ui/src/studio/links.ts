/** The link to a view of the same bot. */
export function linkTo(view: string, params: Record<string, string | number> = {}): string {
  const query = new URLSearchParams(
    Object.entries(params).map(([key, value]) => [key, `${value}`]),
  );
  return query.size > 0 ? `#${view}?${query}` : `#${view}`;
}
