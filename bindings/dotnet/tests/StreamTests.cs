using System;
using System.Globalization;
using System.IO;
using System.Linq;
using static Forerun.Tests.Checks;

namespace Forerun.Tests;

/// Follows a stream from forerun-lab's `stream` example.
internal sealed class StreamTests
{
    public void PosesHaveTheSameBitsAsInRust()
    {
        using var config = new Config(new ConfigOptions(Axes.YUp) { Profile = File.ReadAllBytes(Program.Profile) });
        using var receiver = new Receiver(config);
        ReadOnlySpan<EntityPose> poses = default;
        int count = 0;
        foreach (string[] words in File.ReadLines(Program.Stream).Select(line => line.Split(' ')))
        {
            double seconds = double.Parse(words[1], CultureInfo.InvariantCulture) / 1e6;
            switch (words[0])
            {
                case "packet":
                    Equal(Status.Ok, receiver.Receive(seconds, FromHex(words[2])));
                    break;
                case "delay":
                    receiver.SetDelay(seconds);
                    break;
                case "frame":
                    receiver.Advance(seconds);
                    poses = receiver.GetPoses();
                    Equal(words[2], $"{poses.Length}");
                    break;
                case "pose":
                    Compare(words, poses[0]);
                    poses = poses[1..];
                    count++;
                    break;
                default:
                    string ack = receiver.TryGetPacket(seconds, out var bytes) ? ToHex(bytes) : "-";
                    Equal(("ack", words[2].ToUpperInvariant()), (words[0], ack));
                    break;
            }
        }
        That(count > 1000);
    }

    private static void Compare(string[] words, EntityPose pose)
    {
        Equal(($"{pose.Entity}", pose.HasOrientation, pose.IsStale), (words[1], words[2] == "1", words[3] == "1"));
        var (p, q, v, w) = (pose.Position, pose.Orientation, pose.Velocity, pose.AngularVelocity);
        ulong[] bits =
        [
            .. new[] { p.X, p.Y, p.Z }.Select(part => (ulong)BitConverter.DoubleToInt64Bits(part)),
            .. new[] { q.X, q.Y, q.Z, q.W, v.X, v.Y, v.Z, w.X, w.Y, w.Z }
                .Select(part => (uint)BitConverter.SingleToInt32Bits(part)),
        ];
        for (int i = 0; i < bits.Length; i++)
        {
            if (pose.HasOrientation || i is < 3 or > 6) Equal(Convert.ToUInt64(words[4 + i], 16), bits[i]);
        }
    }

    // .NET Standard has neither.
    private static string ToHex(ArraySegment<byte> bytes) => BitConverter.ToString(bytes.ToArray()).Replace("-", "");

    private static byte[] FromHex(string hex) =>
        Enumerable.Range(0, hex.Length / 2).Select(at => Convert.ToByte(hex.Substring(2 * at, 2), 16)).ToArray();
}
