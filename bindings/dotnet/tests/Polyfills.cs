// What the compiler needs for the tests' syntax, and .NET Standard lacks.
#if NETSTANDARD
#pragma warning disable CS9113
namespace System.Runtime.CompilerServices;

internal static class IsExternalInit;

[AttributeUsage(AttributeTargets.Parameter)]
internal sealed class CallerArgumentExpressionAttribute(string parameterName) : Attribute;
#endif
