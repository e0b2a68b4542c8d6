import { type Checker, SymbolFlags, type Symbol as TsSymbol, type Type, TypeFlags } from 'typescript/sync';

export interface Schema {
  readonly $ref?: string;
  readonly type?: string | readonly string[];
  readonly description?: string;
  readonly enum?: readonly unknown[];
  readonly anyOf?: readonly Schema[];
  readonly items?: Schema;
  readonly required?: readonly string[];
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: Schema | true;
}

/** Turns TypeScript's types into JSON Schema, and collects those that have a name. */
export class Schemas {
  readonly named = new Map<string, Schema>();
  readonly #names = new Map<number, string>();

  constructor(private readonly checker: Checker) {}

  /** Of what `JSON.stringify` makes of the type. */
  of(type: Type): Schema {
    if (type.flags & (TypeFlags.Any | TypeFlags.Unknown)) return {};
    if (type.isUnionType()) {
      if (type.getAliasSymbol()?.name === 'Json') return {};
      const members = type.getTypes().filter(({ flags }) => !(flags & TypeFlags.Undefined));
      return anyOf(members.map((member) => this.of(member)));
    }
    if (type.flags & TypeFlags.Null) return { type: 'null' };
    if (type.isLiteralType()) return { type: typeof type.value, enum: [type.value] };
    if (type.flags & TypeFlags.StringLike) return { type: 'string' };
    if (type.flags & TypeFlags.NumberLike) return { type: 'number' };
    if (type.flags & TypeFlags.NonPrimitive) return { type: 'object', additionalProperties: true };
    if (!type.isObjectType() && !type.isIntersectionType()) {
      throw new Error(`The type ${this.checker.typeToString(type)} has no JSON form.`);
    }
    if (!this.checker.isArrayLikeType(type)) return this.#reference(this.#declaredTwinOf(type) ?? type);
    const item = type.getNumberIndexType();
    return item && !(item.flags & TypeFlags.Never) ? { type: 'array', items: this.of(item) } : { type: 'array' };
  }

  #reference(type: Type): Schema {
    const symbol = symbolNaming(type);
    if (!symbol) return this.#object(type);
    if (symbol.name === 'JsonObject') return { type: 'object', additionalProperties: true };
    const name = symbol.name.replace(/^Wire/, '');
    if (!this.#names.has(type.id)) {
      if ([...this.#names.values()].includes(name)) throw new Error(`Two of the API's types are called ${name}.`);
      this.#names.set(type.id, name);
      this.named.set(name, this.#described(this.#object(type), symbol));
    }
    return { $ref: `#/components/schemas/${name}` };
  }

  /** `{ ...wireJobStub(job), Meta }` has no name, but is a `WireJobStub` all the same. */
  #declaredTwinOf(type: Type): Type | undefined {
    if (symbolNaming(type)) return undefined;
    const properties = type.getProperties();
    const owners = new Set(properties.map((each) => each.declarations[0]?.resolve()?.parent));
    return [...owners]
      .flatMap((owner) => (owner ? [this.checker.getTypeAtLocation(owner)] : []))
      .find(
        (twin) =>
          symbolNaming(twin) &&
          properties.every(({ name }) => twin.getProperty(name)) &&
          this.checker.isTypeAssignableTo(type, twin),
      );
  }

  #object(type: Type): Schema {
    const fields = type.getProperties().flatMap((symbol) => {
      const value = this.checker.getTypeOfSymbol(symbol);
      if (value.flags & TypeFlags.Undefined) return [];
      const mayLack = value.isUnionType() && value.getTypes().some(({ flags }) => flags & TypeFlags.Undefined);
      const isRequired = !mayLack && !(symbol.flags & SymbolFlags.Optional);
      return [{ name: symbol.name, isRequired, schema: this.#described(this.of(value), symbol) }];
    });
    const required = fields.filter(({ isRequired }) => isRequired).map(({ name }) => name);
    const others = type.getStringIndexType();
    const rest = others && this.of(others);
    return {
      type: 'object',
      ...(required.length > 0 && { required }),
      ...(fields.length > 0 && { properties: Object.fromEntries(fields.map(({ name, schema }) => [name, schema])) }),
      ...(rest && { additionalProperties: Object.keys(rest).length > 0 ? rest : true }),
    };
  }

  #described(schema: Schema, symbol: TsSymbol): Schema {
    const description = symbol
      .getDocumentationComment(this.checker)
      .replace(/\s+/g, ' ')
      .replace(/\bOurs\b/, 'Not in Nomad')
      .replace(/`Wire(?=[A-Z])/g, '`')
      // That a type belongs to a route is said by the route.
      .replace(/(^|(?<=\. ))(GET|PUT|DELETE)( and PUT)? \/v1\/\S+( gives a list( of these)?\.|$|(?<=\.))/, '')
      .replace(/^The answer to (that|those)\b.*?\.( |$)/, '')
      .replace(/ +/g, ' ')
      .trim();
    return description ? { ...schema, description } : schema;
  }
}

/** Generic types, such as `Record`, say nothing by their name. */
function symbolNaming(type: Type): TsSymbol | undefined {
  const alias = type.getAliasSymbol();
  if (alias) return type.getAliasTypeArguments().length === 0 ? alias : undefined;
  return type.isClassOrInterface() ? type.getSymbol() : undefined;
}

/** The shortest schema that takes what any of these takes. */
export function anyOf(schemas: readonly Schema[]): Schema {
  const all = [...new Map(schemas.flatMap((each) => each.anyOf ?? each).map((s) => [JSON.stringify(s), s])).values()];
  const types = [...new Set(all.flatMap(({ type }) => type ?? []))];
  const merged = [...types.flatMap((type) => mergeType(type, all)), ...all.filter(({ type }) => !type)];
  const isNull = ({ type }: Schema): boolean => type === 'null';
  const [first = { type: 'null' }, ...rest] = [...merged.filter((each) => !isNull(each)), ...merged.filter(isNull)];
  if (rest.length === 0) return first;
  const isBare = (schema: Schema): boolean => Object.keys(schema).join() === 'type';
  if (!first.type || !rest.every(isBare) || (first.enum && !rest.every(isNull))) return { anyOf: [first, ...rest] };
  const type = [first, ...rest].flatMap((each) => each.type ?? []);
  return { ...first, type, ...(first.enum && { enum: [...first.enum, null] }) };
}

function mergeType(type: string, all: readonly Schema[]): Schema[] {
  const alike = all.filter((each) => [each.type].flat().includes(type));
  if (type === 'object' || type === 'array') return alike.map((each) => ({ ...each, type }));
  if (type === 'null' || alike.some((each) => !each.enum)) return [{ type }];
  const values = [...new Set(alike.flatMap((each) => each.enum ?? []))].filter((value) => value !== null);
  return [type === 'boolean' && values.length === 2 ? { type } : { type, enum: values }];
}
