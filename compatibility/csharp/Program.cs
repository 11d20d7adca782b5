// Lists the public types and members of the C# wrapper and of the Unity components.

using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.Linq;
using System.Reflection;

const BindingFlags Declared = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance
    | BindingFlags.Static | BindingFlags.DeclaredOnly;

var types = new[] { typeof(Forerun.Sender), typeof(Forerun.ReplicatedTransform) }
    .SelectMany(type => type.Assembly.GetExportedTypes())
    // Leave out the stand-ins, what is hidden from games, and the compiler's own types for private buffers.
    .Where(type => type.Namespace == "Forerun" && !type.IsDefined(typeof(EditorBrowsableAttribute)))
    .Where(type => !type.Name.StartsWith('<'));
foreach (Type type in types)
{
    foreach (string fact in Facts(type).Concat(type.GetMembers(Declared).SelectMany(Describe)))
    {
        Console.WriteLine($"{type}: {fact}");
    }
}

static IEnumerable<string> Facts(Type type)
{
    yield return $"extends {type.BaseType}";
    if (type.IsEnum) yield return $"holds {type.GetEnumUnderlyingType()}";
    if (!type.IsSealed) yield return "can be extended";
    if (!type.IsAbstract) yield return "is concrete";
    foreach (Type face in type.GetInterfaces().Except(type.BaseType?.GetInterfaces() ?? []))
    {
        yield return $"implements {face}";
    }
}

// Properties, events and operators are listed as the methods that they compile to, such as get_Count.
static IEnumerable<string> Describe(MemberInfo member)
{
    if (member is FieldInfo field && (field.IsPublic || field.IsFamily) && !field.IsSpecialName)
    {
        string name = $"{Modifiers(field.IsPublic, field.IsStatic)} {field.FieldType} {field.Name}";
        yield return field.IsLiteral ? $"{name} = {field.GetRawConstantValue()}" : name;
        if (!field.IsLiteral && !field.IsInitOnly) yield return $"{field.Name} is writable";
    }
    if (member is MethodBase method && (method.IsPublic || method.IsFamily))
    {
        string name = method is MethodInfo { ReturnType: var result } ? $"{result} {method.Name}" : "constructor";
        string parameters = string.Join(", ", method.GetParameters().Select(Parameter));
        string signature = $"{Modifiers(method.IsPublic, method.IsStatic)} {name}({parameters})";
        yield return signature;
        if (method.IsVirtual && !method.IsFinal && !method.DeclaringType.IsSealed)
        {
            yield return $"{signature} is {(method.IsAbstract ? "abstract" : "virtual")}";
        }
    }
}

static string Modifiers(bool isPublic, bool isStatic) =>
    (isPublic ? "public" : "protected") + (isStatic ? " static" : "");

// The name counts, because a caller may pass an argument by name.
static string Parameter(ParameterInfo parameter) =>
    (parameter.IsOut ? "out " : parameter.IsIn ? "in " : "")
    + (parameter.IsDefined(typeof(ParamArrayAttribute)) ? "params " : "")
    + $"{parameter.ParameterType} {parameter.Name}"
    + (parameter.HasDefaultValue ? $" = {parameter.RawDefaultValue ?? "default"}" : "");
