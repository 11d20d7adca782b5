using System;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Forerun.Tests;

/// Runs each public method of each class whose name ends in "Tests". A test framework would need NuGet.
internal static class Program
{
    public static string Profile { get; private set; }
    public static string Stream { get; private set; }
    public static string Header { get; private set; }

    private static int Main(string[] args)
    {
        if (args is ["bench", string profile])
        {
            Benchmark.Run(profile);
            return 0;
        }
        if (args is not ["test", _, _, _])
        {
            Console.Error.WriteLine("usage: Forerun.Tests test PROFILE STREAM HEADER | bench PROFILE");
            return 2;
        }
        (Profile, Stream, Header) = (args[1], args[2], args[3]);

        const BindingFlags Own = BindingFlags.Public | BindingFlags.Instance | BindingFlags.DeclaredOnly;
        var tests = Assembly.GetExecutingAssembly().GetTypes()
            .Where(type => type.Name.EndsWith("Tests", StringComparison.Ordinal))
            .SelectMany(type => type.GetMethods(Own))
            .Where(method => method.Name != nameof(IDisposable.Dispose));
        int failures = 0;
        foreach (MethodInfo test in tests)
        {
            try
            {
                test.Invoke(Activator.CreateInstance(test.DeclaringType), null);
                Console.WriteLine($"ok      {test.Name}");
            }
            catch (TargetInvocationException error)
            {
                Console.WriteLine($"FAILED  {test.Name}: {error.InnerException}");
                failures++;
            }
        }
        return failures == 0 ? 0 : 1;
    }
}

internal static class Checks
{
    public static void That(bool holds, [CallerArgumentExpression(nameof(holds))] string claim = "")
    {
        if (!holds) throw new InvalidOperationException($"not so: {claim}");
    }

    public static void Equal<T>(T expected, T found)
    {
        if (!System.Collections.Generic.EqualityComparer<T>.Default.Equals(expected, found))
        {
            throw new InvalidOperationException($"expected {expected}, and found {found}");
        }
    }

    public static void Near(double expected, double found, double within) =>
        That(Math.Abs(expected - found) <= within, $"{found} is within {within} of {expected}");

    public static T Throws<T>(Action action) where T : Exception
    {
        try
        {
            action();
        }
        catch (T error)
        {
            return error;
        }
        throw new InvalidOperationException($"no {typeof(T).Name} was thrown");
    }

    public static void MakesNoGarbage(Action frame)
    {
        for (int warming = 0; warming < 60; warming++) frame();
        long before = GC.GetAllocatedBytesForCurrentThread();
        for (int counted = 0; counted < 300; counted++) frame();
        Equal(0, GC.GetAllocatedBytesForCurrentThread() - before);
    }
}
