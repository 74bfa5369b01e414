/**
 * Makes an object work behind a proxy, such as Vue's ref(). There `this` is the proxy, which has no
 * private fields, so each method and getter is tied to the object itself.
 */
export function bindMembers(object: object): void {
  for (let owner = object; owner !== Object.prototype; owner = Object.getPrototypeOf(owner)) {
    for (const key of Reflect.ownKeys(owner)) {
      if (key === "constructor" || Object.hasOwn(object, key)) continue;
      const member = Object.getOwnPropertyDescriptor(owner, key) as PropertyDescriptor;
      const tied = member.get ? { get: member.get.bind(object) } : { value: member.value.bind(object) };
      Object.defineProperty(object, key, { ...member, ...tied });
    }
  }
}
