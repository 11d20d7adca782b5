using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;
using static Forerun.Tests.Checks;

namespace Forerun.Tests;

/// Holds the wrapper's declarations to forerun.h.
internal sealed class HeaderTests
{
    private static readonly Dictionary<string, Type> Types = new()
    {
        ["void"] = typeof(void),
        ["char"] = typeof(byte),
        ["uint8_t"] = typeof(byte),
        ["int32_t"] = typeof(int),
        ["uint32_t"] = typeof(uint),
        ["uint64_t"] = typeof(ulong),
        ["size_t"] = typeof(nuint),
        ["float"] = typeof(float),
        ["double"] = typeof(double),
        ["forerun_status"] = typeof(Status),
        ["forerun_kind"] = typeof(uint),
        ["forerun_axes"] = typeof(Axes),
        ["forerun_silence"] = typeof(Silence),
        ["forerun_threads"] = typeof(ThreadLender.Callback),
        ["forerun_level_query"] = typeof(QueryBridge.Callback),
        ["forerun_surface"] = typeof(Surface),
        ["forerun_state"] = typeof(EntityState),
        ["forerun_pose"] = typeof(EntityPose),
        ["forerun_event"] = typeof(ReceiverEvent),
        ["forerun_token"] = typeof(Token),
        ["forerun_forecast"] = typeof(Forecast),
        ["forerun_joint_pose"] = typeof(JointPose),
        ["forerun_bone"] = typeof(Bone),
        ["forerun_stats"] = typeof(ConnectionStats),
        ["forerun_entity_stats"] = typeof(EntityStats),
        ["forerun_channel"] = typeof(uint),
        ["forerun_channel_type"] = typeof(ChannelType),
        ["forerun_channel_value"] = typeof(ChannelValue),
        ["forerun_confirmed"] = typeof(ConfirmedState),
        ["forerun_correction"] = typeof(Correction),
    };

    private static readonly MethodInfo[] Imports = typeof(Native).GetMethods(BindingFlags.Public | BindingFlags.Static);

    private readonly string header =
        Regex.Replace(File.ReadAllText(Program.Header), @"/\*[\s\S]*?\*/|//.*|\b(const|struct) ", "");

    public void EveryCallIsDeclaredAsTheHeaderHasIt()
    {
        MatchCollection calls = Regex.Matches(header, @"(\w+) (\*?)(forerun_\w+)\(([^)]*)\);");
        Equal(calls.Count, Imports.Length);
        foreach (Match call in calls)
        {
            MethodInfo import = Imports.Single(import => import.Name == call.Groups[3].Value);
            Marshal.Prelink(import);
            Equal(call.Groups[2].Length > 0 ? typeof(IntPtr) : Types[call.Groups[1].Value], import.ReturnType);
            MatchCollection parameters = Regex.Matches(call.Groups[4].Value, @"(\w+) (\**)\w+");
            Equal(parameters.Count, import.GetParameters().Length);
            foreach (var (declared, parameter) in parameters.Zip(import.GetParameters(), ValueTuple.Create))
            {
                That(Suits(parameter.ParameterType, declared.Groups[1].Value, declared.Groups[2].Length), $"{import}");
            }
        }
    }

    public void EveryStructIsLaidOutAsTheHeaderHasIt()
    {
        MatchCollection structs = Regex.Matches(header, @"typedef (forerun_\w+) \{([^}]*)\}");
        Equal(13, structs.Count);
        var sizes = new Dictionary<string, int> { ["uint8_t"] = 1, ["uint16_t"] = 2, ["uint64_t"] = 8, ["double"] = 8 };
        foreach (Match declared in structs)
        {
            // The header's structs have no padding.
            (Type type, int offset) = (Types[declared.Groups[1].Value], 0);
            foreach (Match field in Regex.Matches(declared.Groups[2].Value, @"(\w+) (\w+)(?:\[(\w+)\])?;"))
            {
                const BindingFlags Any =
                    BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.IgnoreCase;
                string name = type.GetField(field.Groups[2].Value.Replace("_", ""), Any).Name;
                Equal(offset, (int)Marshal.OffsetOf(type, name));
                offset += sizes.GetValueOrDefault(field.Groups[1].Value, 4) * Length(field.Groups[3].Value);
            }
            Equal(sizes[declared.Groups[1].Value] = offset, Marshal.SizeOf(type));
        }
    }

    public void EveryConstantHasTheHeadersValue()
    {
        (string Prefix, Type Type)[] families =
        [
            ("ERROR_", typeof(Status)),
            ("AXES_", typeof(Axes)),
            ("EVENT_", typeof(ReceiverEventType)),
            ("SILENCE_", typeof(Silence)),
            ("CHANNEL_", typeof(ChannelType)),
            ("CAUSE_", typeof(CorrectionCause)),
            ("(?=HAS_|STALE)", typeof(Parts)),
        ];
        foreach ((string prefix, Type type) in families)
        {
            MatchCollection constants = Regex.Matches(header, $@"#define FORERUN_{prefix}(\w+) (\S+)");
            That(constants.Count >= 4);
            foreach (Match constant in constants)
            {
                var value = (Enum)Enum.Parse(type, constant.Groups[1].Value.Replace("_", ""), ignoreCase: true);
                Equal(constant.Groups[2].Value, value.ToString("D"));
            }
        }
    }

    private static bool Suits(Type type, string declared, int stars) => stars switch
    {
        0 => type == Types[declared],
        1 when declared != "void" && Types.TryGetValue(declared, out Type item) => type.GetElementType() == item,
        1 => type == typeof(Handle) || type == typeof(IntPtr),
        _ => type == typeof(IntPtr).MakeByRefType(),
    };

    private int Length(string text) => text.Length == 0 ? 1 : int.Parse(
        char.IsDigit(text[0]) ? text : Regex.Match(header, $@"#define {text} (\d+)").Groups[1].Value,
        CultureInfo.InvariantCulture);
}
