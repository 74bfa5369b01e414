/** The Jinja engine's interpreter, held to a budget, and with Python's way of stripping strings. */
import { type Environment, Interpreter } from "@huggingface/jinja";
import type { Budget, Value } from "./budget.ts";
import { strip } from "./strip.ts";

/** The fields of the engine's syntax tree that are read here. */
interface Syntax {
  type: string;
  value?: unknown;
  operator?: { value: string };
  left?: Syntax;
  right?: Syntax;
  callee?: Syntax;
  args?: Syntax[];
  callerArgs?: Syntax[] | null;
  object?: Syntax;
  property?: Syntax;
  computed?: boolean;
}

type Method = (args: Value[], scope: Environment) => Value;

/** The engine's types hide the last three. */
declare class Engine {
  constructor(globals: Environment);
  run(program: Syntax): Value;
  evaluate(node: Syntax | undefined, scope: Environment): Value;
  renderBlock(statements: Syntax[], scope: Environment): string;
  applyFilter(subject: Value, filter: Syntax, scope: Environment): Value;
  evaluateArguments(args: Syntax[], scope: Environment): [Value[], Map<string, Value>];
}

/** Filters and methods whose result can hold many copies of an argument. */
const COPYING = new Set<unknown>(["replace", "join", "indent", "tojson"]);
/** The engine builds a table of methods for each value whose members are asked for. */
const MEMBER_STEPS = 8;
const MAX_PARAMETERS = 64;

export class ChatInterpreter extends (Interpreter as unknown as typeof Engine) {
  readonly #budget: Budget;
  /** The filters that are about to evaluate these arguments. */
  readonly #filters = new WeakMap<Syntax[], { subject: Value; name: unknown }>();

  constructor(globals: Environment, budget: Budget) {
    super(globals);
    this.#budget = budget;
  }

  override evaluate(node: Syntax | undefined, scope: Environment): Value {
    if (node?.type === "Evaluated") return node.value as Value;
    // The engine gives nothing at all for the first item of an empty list.
    const value = (node && this.#evaluate(node, scope)) ?? super.evaluate(undefined, scope);
    this.#budget.admit(value);
    return value;
  }

  override renderBlock(statements: Syntax[], scope: Environment): string {
    this.#budget.spend(1 + statements.length);
    const text = super.renderBlock(statements, scope);
    this.#budget.admitOutput(text);
    return text;
  }

  override applyFilter(subject: Value, filter: Syntax, scope: Environment): Value {
    if (filter.value === "trim" && typeof subject.value === "string")
      return this.#text(strip(subject.value, "strip"), scope);
    if (!filter.args) return super.applyFilter(subject, filter, scope);
    const args = [...filter.args];
    this.#filters.set(args, { subject, name: filter.callee?.value });
    // These two take their arguments, which are literals, in a way of their own.
    if (/^(select|reject)attr$/.test(String(filter.callee?.value))) this.evaluateArguments(args, scope);
    return super.applyFilter(subject, { ...filter, args }, scope);
  }

  override evaluateArguments(args: Syntax[], scope: Environment): [Value[], Map<string, Value>] {
    const [positional, named] = super.evaluateArguments(args, scope);
    this.#budget.spend(positional.length + named.size);
    const filter = this.#filters.get(args);
    if (filter)
      this.#budget.checkProduct(filter.subject, [...positional, ...named.values()], COPYING.has(filter.name));
    return [positional, named];
  }

  #evaluate(node: Syntax, scope: Environment): Value {
    if (node.type === "MemberExpression") return this.#member(node, scope);
    if (node.type === "CallExpression") return this.#call(node, scope);
    if (node.operator?.value.endsWith("in")) return this.#search(node, scope);
    if (((node.callerArgs ?? node.args)?.length ?? 0) > MAX_PARAMETERS)
      throw new Error(`a macro has more than ${MAX_PARAMETERS} parameters`);
    return super.evaluate(node, scope);
  }

  #call(node: Syntax, scope: Environment): Value {
    const callee = this.evaluate(node.callee, scope);
    if (callee.type !== "FunctionValue")
      throw new Error(`unknown function ${(node.callee?.property ?? node.callee)?.value}`);
    return super.evaluate({ ...node, callee: evaluated(callee) }, scope);
  }

  #search(node: Syntax, scope: Environment): Value {
    const [sought, place] = [this.evaluate(node.left, scope), this.evaluate(node.right, scope)];
    if (typeof place.value === "string") this.#budget.checkProduct(place, [sought], false);
    return super.evaluate({ ...node, left: evaluated(sought), right: evaluated(place) }, scope);
  }

  /** A string's method is checked when it is called, since a template can store it under any name. */
  #member(node: Syntax, scope: Environment): Value {
    this.#budget.spend(MEMBER_STEPS);
    const subject = this.evaluate(node.object, scope);
    const member = super.evaluate({ ...node, object: evaluated(subject) }, scope);
    const text = subject.value;
    if (typeof text !== "string" || member.type !== "FunctionValue") return member;

    const { builtins } = subject as Value & { builtins: Map<string, Value> };
    const [name] = [...builtins].find(([, builtin]) => builtin === member) ?? [];
    const checked: Method = (args) => {
      this.#budget.checkProduct(subject, args, COPYING.has(name));
      // The engine ignores the argument of lstrip("\n") and its kin.
      if (name !== "strip" && name !== "lstrip" && name !== "rstrip")
        return (member.value as Method)(args, scope);
      const characters = args[0]?.value;
      return this.#text(strip(text, name, typeof characters === "string" ? characters : undefined), scope);
    };
    return Object.assign(Object.create(member) as Value, { value: checked });
  }

  #text(value: string, scope: Environment): Value {
    return super.evaluate({ type: "StringLiteral", value }, scope);
  }
}

/** Stands in the tree for an operand that has been looked at, so that it is not evaluated twice. */
function evaluated(value: Value): Syntax {
  return { type: "Evaluated", value };
}
